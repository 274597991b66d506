// Singular values and eigenvalues, which are found by iterating.

#include <algorithm>

#include "core/kernels/lapack.h"
#include "core/kernels/lapack/routines.h"
#include "core/kernels/lapack/staged.h"

namespace eindb::lapack {
namespace {

/// The eigenvectors of a real matrix come as one column for each real eigenvalue, and a real and an
/// imaginary column for each conjugate pair.
void unpack_eigenvectors(Index n, const double* imag, const double* packed, Complex* out) {
    for (Index j = 0; j < n; ++j, packed += n) {
        for (Index i = 0; i < n; ++i) {
            *out++ = imag[j] == 0  ? Complex(packed[i])
                     : imag[j] > 0 ? Complex(packed[i], packed[i + n])
                                   : Complex(packed[i - n], -packed[i]);
        }
    }
}

}  // namespace

Index svd_workspace(Index rows, Index columns) {
    const Index k = std::min(rows, columns);
    const Index sides = checked_add(rows, columns);
    return checked_add(checked_multiply(checked_add(k, 32), checked_multiply(sides, 2)),
                       checked_multiply(k, checked_multiply(k, 5)));
}

template <class T>
bool svd(Index rows, Index columns, Vectors vectors, T* a, T* out) {
    const Index k = std::min(rows, columns);
    const Index longer = std::max(rows, columns);
    const bool is_full = vectors == Vectors::full;
    check_countable(svd_workspace(rows, columns) + (is_full ? longer * longer : 0));
    if constexpr (is_real<T>) {
        if (vectors != Vectors::none && rows == columns && suits_stages(k, a))
            return staged_svd(k, a, out);
    }
    const Index vt_rows = is_full ? columns : k;
    T* u = out + k;
    T* vt = vectors == Vectors::none ? u : u + rows * (is_full ? rows : k);

    const auto job = static_cast<char>(vectors);
    std::vector<double> values(k);
    std::vector<blasint> integer_work(8 * k);
    const Index real_size = vectors == Vectors::none ? 7 * k : k * (5 * k + 7 + 2 * longer);
    std::vector<double> real_work(is_real<T> ? 0 : real_size);
    blasint info = 0;
    with_workspace<T>([&](T* work, blasint size) {
        if constexpr (is_real<T>) {
            dgesdd_(job, rows, columns, a, rows, values.data(), u, rows, vt, vt_rows, work, size,
                    integer_work.data(), info, 1);
        } else {
            zgesdd_(job, rows, columns, a, rows, values.data(), u, rows, vt, vt_rows, work, size,
                    real_work.data(), integer_work.data(), info, 1);
        }
    });
    std::ranges::copy(values, out);
    return info == 0;
}

template <class T>
bool pseudo_invert(Index rows, Index columns, double cutoff, T* a, T* out) {
    const Index k = std::min(rows, columns);
    std::vector<T> factors(k * (1 + rows + columns));
    if (!svd(rows, columns, Vectors::thin, a, factors.data())) return false;
    T* u = factors.data() + k;
    const T* vt = u + rows * k;

    for (Index j = 0; j < k; ++j) {
        const double value = std::real(factors[j]);
        const double scale = value > cutoff * std::real(factors[0]) ? 1 / value : 0;
        for (Index i = 0; i < rows; ++i) u[j * rows + i] *= scale;
    }
    if constexpr (is_real<T>) {
        cblas_dgemm(CblasColMajor, CblasTrans, CblasTrans, columns, rows, k, 1, vt, k, u, rows, 0,
                    out, columns);
    } else {
        const T one = 1;
        const T zero = 0;
        cblas_zgemm(CblasColMajor, CblasConjTrans, CblasConjTrans, columns, rows, k, &one, vt, k, u,
                    rows, &zero, out, columns);
    }
    return true;
}

template <class T>
bool eigh(Index n, bool with_vectors, T* a, T* out) {
    const Index real_size = with_vectors ? 2 * n * n + 6 * n + 1 : n;
    check_countable(std::max(real_size, n * n));
    if constexpr (is_real<T>) {
        if (with_vectors && suits_stages(n, a)) return staged_eigh(n, a, out);
    }
    const char job = with_vectors ? 'V' : 'N';
    std::vector<double> values(n);
    std::vector<blasint> integer_work(5 * n + 3);
    std::vector<double> real_work(is_real<T> ? 0 : real_size);
    blasint info = 0;
    with_workspace<T>([&](T* work, blasint size) {
        if constexpr (is_real<T>) {
            dsyevd_(job, 'L', n, a, n, values.data(), work, size, integer_work.data(),
                    std::ssize(integer_work), info, 1, 1);
        } else {
            zheevd_(job, 'L', n, a, n, values.data(), work, size, real_work.data(), real_size,
                    integer_work.data(), std::ssize(integer_work), info, 1, 1);
        }
    });
    std::ranges::copy(values, out);
    if (with_vectors) std::copy_n(a, n * n, out + n);
    return info == 0;
}

template <class T>
bool eig(Index n, bool with_vectors, T* a, Complex* out) {
    check_countable(n * n);
    const char job = with_vectors ? 'V' : 'N';
    std::vector<double> real_work(2 * n);
    blasint info = 0;
    if constexpr (is_real<T>) {
        double* real = real_work.data();
        double* imag = real + n;
        std::vector<double> vectors(with_vectors ? n * n : 1);
        with_workspace<T>([&](T* work, blasint size) {
            dgeev_('N', job, n, a, n, real, imag, nullptr, 1, vectors.data(), n, work, size, info,
                   1, 1);
        });
        if (info != 0) return false;
        for (Index j = 0; j < n; ++j) out[j] = {real[j], imag[j]};
        if (with_vectors) unpack_eigenvectors(n, imag, vectors.data(), out + n);
    } else {
        with_workspace<T>([&](T* work, blasint size) {
            zgeev_('N', job, n, a, n, out, nullptr, 1, out + n, n, work, size, real_work.data(),
                   info, 1, 1);
        });
    }
    return info == 0;
}

template bool svd(Index, Index, Vectors, double*, double*);
template bool svd(Index, Index, Vectors, Complex*, Complex*);
template bool pseudo_invert(Index, Index, double, double*, double*);
template bool pseudo_invert(Index, Index, double, Complex*, Complex*);
template bool eigh(Index, bool, double*, double*);
template bool eigh(Index, bool, Complex*, Complex*);
template bool eig(Index, bool, double*, Complex*);
template bool eig(Index, bool, Complex*, Complex*);

}  // namespace eindb::lapack
