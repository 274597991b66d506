// Factorisations with a triangular factor, which take a fixed number of steps.

#include <algorithm>

#include "core/kernels/lapack.h"
#include "core/kernels/lapack/routines.h"

namespace eindb::lapack {

Index panel_workspace(Index rows, Index columns) {
    return checked_multiply(checked_add(std::min(rows, columns), columns), 80);
}

template <class T>
bool solve(Index n, Index columns, T* a, T* b) {
    check_countable(checked_multiply(n, std::max(n, columns)));
    std::vector<blasint> pivots(n);
    blasint info = 0;
    routine<T>(dgesv_, zgesv_)(n, columns, a, n, pivots.data(), b, n, info);
    return info == 0;
}

template <class T>
void log_determinant(Index n, T* a, T* out) {
    check_countable(n * n);
    std::vector<blasint> pivots(n);
    blasint info = 0;
    routine<T>(dgetrf_, zgetrf_)(n, n, a, n, pivots.data(), info);
    T sign = 1;
    double logarithm = 0;
    for (Index i = 0; i < n; ++i) {
        const T pivot = pivots[i] == i + 1 ? a[i * n + i] : -a[i * n + i];
        const double magnitude = std::abs(pivot);
        if constexpr (is_real<T>) {
            sign = pivot < 0 ? -sign : sign;
        } else {
            sign *= pivot / magnitude;
        }
        logarithm += std::log(magnitude);
    }
    out[0] = logarithm == -std::numeric_limits<double>::infinity() ? T{0} : sign;
    out[1] = logarithm;
}

template <class T>
bool cholesky(Index n, T* a, T* out) {
    check_countable(n * n);
    blasint info = 0;
    routine<T>(dpotrf_, zpotrf_)('L', n, a, n, info, 1);
    for (Index j = 0; j < n; ++j, a += n) out = std::copy(a + j, a + n, std::fill_n(out, j, T{0}));
    return info == 0;
}

template <class T>
void qr(Index rows, Index columns, Index q_columns, T* a, T* out) {
    check_countable(rows * std::max(columns, q_columns));
    const Index k = std::min(rows, columns);
    std::vector<T> tau(k);
    blasint info = 0;
    with_workspace<T>([&](T* work, blasint size) {
        routine<T>(dgeqrf_, zgeqrf_)(rows, columns, a, rows, tau.data(), work, size, info);
    });
    for (Index j = 0; j < columns; ++j) {
        const Index filled = std::min(j + 1, k);
        out = std::fill_n(std::copy_n(a + j * rows, filled, out), k - filled, T{0});
    }
    if (q_columns == 0) return;
    std::copy_n(a, rows * k, out);
    with_workspace<T>([&](T* work, blasint size) {
        routine<T>(dorgqr_, zungqr_)(rows, q_columns, k, out, rows, tau.data(), work, size, info);
    });
}

template bool solve(Index, Index, double*, double*);
template bool solve(Index, Index, Complex*, Complex*);
template void log_determinant(Index, double*, double*);
template void log_determinant(Index, Complex*, Complex*);
template bool cholesky(Index, double*, double*);
template bool cholesky(Index, Complex*, Complex*);
template void qr(Index, Index, Index, double*, double*);
template void qr(Index, Index, Index, Complex*, Complex*);

}  // namespace eindb::lapack
