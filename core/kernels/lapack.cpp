#include "core/kernels/lapack.h"

#include <cblas.h>

#include <algorithm>
#include <complex>
#include <limits>
#include <vector>

#include "core/base/error.h"

// OpenBLAS exports these without a header. The last parameter of gesdd is the length of `job`,
// which Fortran passes unseen.
extern "C" {
void dgesv_(const blasint* n, const blasint* columns, double* a, const blasint* lda,
            blasint* pivots, double* b, const blasint* ldb, blasint* info);
void zgesv_(const blasint* n, const blasint* columns, std::complex<double>* a, const blasint* lda,
            blasint* pivots, std::complex<double>* b, const blasint* ldb, blasint* info);
void dgesdd_(const char* job, const blasint* m, const blasint* n, double* a, const blasint* lda,
             double* s, double* u, const blasint* ldu, double* vt, const blasint* ldvt,
             double* work, const blasint* work_size, blasint* integer_work, blasint* info,
             std::size_t job_length);
void zgesdd_(const char* job, const blasint* m, const blasint* n, std::complex<double>* a,
             const blasint* lda, double* s, std::complex<double>* u, const blasint* ldu,
             std::complex<double>* vt, const blasint* ldvt, std::complex<double>* work,
             const blasint* work_size, double* real_work, blasint* integer_work, blasint* info,
             std::size_t job_length);
}

namespace eindb::lapack {
namespace {

template <class T>
constexpr bool is_real = std::is_same_v<T, double>;

/// Checks that LAPACK's own integers can count `elements`.
void check_countable(Index elements) {
    if (elements > std::numeric_limits<blasint>::max()) {
        fail(ErrorCode::too_large, "LAPACK cannot work on {} elements at once", elements);
    }
}

/// The thin decomposition a = u diag(s) vt.
template <class T>
struct SingularValues {
    std::vector<T> u;
    std::vector<double> s;
    std::vector<T> vt;
    bool converged = false;

    SingularValues(blasint m, blasint n, T* a) {
        const blasint k = std::min(m, n);
        const auto size = static_cast<std::size_t>(k);
        u.resize(size * m);
        s.resize(size);
        vt.resize(size * n);
        std::vector<blasint> integer_work(8 * size);
        std::vector<double> real_work(is_real<T> ? 0 : size * (5 * size + 7 + 2 * std::max(m, n)));
        blasint info = 0;
        const auto run = [&](T* work, blasint work_size) {
            if constexpr (is_real<T>) {
                dgesdd_("S", &m, &n, a, &m, s.data(), u.data(), &m, vt.data(), &k, work, &work_size,
                        integer_work.data(), &info, 1);
            } else {
                zgesdd_("S", &m, &n, a, &m, s.data(), u.data(), &m, vt.data(), &k, work, &work_size,
                        real_work.data(), integer_work.data(), &info, 1);
            }
        };
        T wanted{};
        run(&wanted, -1);
        std::vector<T> work(static_cast<std::size_t>(std::real(wanted)));
        run(work.data(), static_cast<blasint>(work.size()));
        converged = info == 0;
    }
};

}  // namespace

template <class T>
bool solve(Index n, Index columns, T* a, T* b) {
    check_countable(checked_multiply(n, std::max(n, columns)));
    const auto order = static_cast<blasint>(n);
    const auto sides = static_cast<blasint>(columns);
    std::vector<blasint> pivots(n);
    blasint info = 0;
    if constexpr (is_real<T>) {
        dgesv_(&order, &sides, a, &order, pivots.data(), b, &order, &info);
    } else {
        zgesv_(&order, &sides, a, &order, pivots.data(), b, &order, &info);
    }
    return info == 0;
}

Index pseudo_inverse_workspace(Index rows, Index columns) {
    const Index k = std::min(rows, columns);
    const Index sides = checked_add(rows, columns);
    return checked_add(checked_multiply(checked_add(k, 32), checked_multiply(sides, 2)),
                       checked_multiply(k, checked_multiply(k, 5)));
}

template <class T>
bool pseudo_invert(Index rows, Index columns, double cutoff, T* a, T* out) {
    check_countable(pseudo_inverse_workspace(rows, columns));
    const auto m = static_cast<blasint>(rows);
    const auto n = static_cast<blasint>(columns);
    const blasint k = std::min(m, n);
    SingularValues<T> svd(m, n, a);
    if (!svd.converged) return false;

    for (Index j = 0; j < k; ++j) {
        const double scale = svd.s[j] > cutoff * svd.s[0] ? 1 / svd.s[j] : 0;
        for (Index i = 0; i < m; ++i) svd.u[j * m + i] *= scale;
    }
    if constexpr (is_real<T>) {
        cblas_dgemm(CblasColMajor, CblasTrans, CblasTrans, n, m, k, 1, svd.vt.data(), k,
                    svd.u.data(), m, 0, out, n);
    } else {
        const T one = 1;
        const T zero = 0;
        cblas_zgemm(CblasColMajor, CblasConjTrans, CblasConjTrans, n, m, k, &one, svd.vt.data(), k,
                    svd.u.data(), m, &zero, out, n);
    }
    return true;
}

template <class T>
bool decompose(Index rows, Index columns, T* a, T* out) {
    check_countable(pseudo_inverse_workspace(rows, columns));
    const SingularValues<T> svd(static_cast<blasint>(rows), static_cast<blasint>(columns), a);
    const Index k = std::min(rows, columns);
    for (Index j = 0; j < k; ++j) {
        *out++ = svd.s[j];
        for (Index i = 0; i < columns; ++i) *out++ = svd.vt[i * k + j];
        out = std::copy_n(&svd.u[j * rows], rows, out);
    }
    return svd.converged;
}

template bool decompose(Index, Index, double*, double*);
template bool decompose(Index, Index, std::complex<double>*, std::complex<double>*);
template bool solve(Index, Index, double*, double*);
template bool solve(Index, Index, std::complex<double>*, std::complex<double>*);
template bool pseudo_invert(Index, Index, double, double*, double*);
template bool pseudo_invert(Index, Index, double, std::complex<double>*, std::complex<double>*);

}  // namespace eindb::lapack
