#pragma once

// The routines that OpenBLAS exports without a header. A last parameter of type `Length` is that of
// a text, which Fortran passes unseen.

#include <cblas.h>

#include <complex>
#include <limits>
#include <vector>

#include "core/base/error.h"
#include "core/base/shape.h"

namespace eindb::lapack {

using Complex = std::complex<double>;
using In = const blasint&;
using Out = blasint&;
using Flag = const char&;
using Length = std::size_t;

template <class T>
using Gesv = void(In n, In columns, T* a, In lda, blasint* pivots, T* b, In ldb, Out info);
template <class T>
using Getrf = void(In m, In n, T* a, In lda, blasint* pivots, Out info);
template <class T>
using Potrf = void(Flag triangle, In n, T* a, In lda, Out info, Length);
template <class T>
using Geqrf = void(In m, In n, T* a, In lda, T* tau, T* work, In work_size, Out info);
template <class T>
using Orgqr = void(In m, In n, In k, T* a, In lda, const T* tau, T* work, In work_size, Out info);

extern "C" {
Gesv<double> dgesv_;
Gesv<Complex> zgesv_;
Getrf<double> dgetrf_;
Getrf<Complex> zgetrf_;
Potrf<double> dpotrf_;
Potrf<Complex> zpotrf_;
Geqrf<double> dgeqrf_;
Geqrf<Complex> zgeqrf_;
Orgqr<double> dorgqr_;
Orgqr<Complex> zungqr_;

void dgesdd_(Flag job, In m, In n, double* a, In lda, double* s, double* u, In ldu, double* vt,
             In ldvt, double* work, In work_size, blasint* integer_work, Out info, Length);
void zgesdd_(Flag job, In m, In n, Complex* a, In lda, double* s, Complex* u, In ldu, Complex* vt,
             In ldvt, Complex* work, In work_size, double* real_work, blasint* integer_work,
             Out info, Length);
void dsyevd_(Flag job, Flag triangle, In n, double* a, In lda, double* values, double* work,
             In work_size, blasint* integer_work, In integer_size, Out info, Length, Length);
void zheevd_(Flag job, Flag triangle, In n, Complex* a, In lda, double* values, Complex* work,
             In work_size, double* real_work, In real_size, blasint* integer_work, In integer_size,
             Out info, Length, Length);
void dgeev_(Flag left_job, Flag right_job, In n, double* a, In lda, double* real, double* imag,
            double* left, In ldl, double* right, In ldr, double* work, In work_size, Out info,
            Length, Length);
void zgeev_(Flag left_job, Flag right_job, In n, Complex* a, In lda, Complex* values, Complex* left,
            In ldl, Complex* right, In ldr, Complex* work, In work_size, double* real_work,
            Out info, Length, Length);

void dgebrd_(In m, In n, double* a, In lda, double* diagonal, double* above, double* left_tau,
             double* right_tau, double* work, In work_size, Out info);
void dbdsdc_(Flag triangle, Flag job, In n, double* diagonal, double* above, double* u, In ldu,
             double* vt, In ldvt, double* compact, blasint* compact_indices, double* work,
             blasint* integer_work, Out info, Length, Length);
void dorgbr_(Flag side, In m, In n, In k, double* a, In lda, const double* tau, double* work,
             In work_size, Out info, Length);
void dsytrd_(Flag triangle, In n, double* a, In lda, double* diagonal, double* beside, double* tau,
             double* work, In work_size, Out info, Length);
void dstedc_(Flag job, In n, double* diagonal, double* beside, double* vectors, In ldv,
             double* work, In work_size, blasint* integer_work, In integer_size, Out info, Length);
void dorgtr_(Flag triangle, In n, double* a, In lda, const double* tau, double* work, In work_size,
             Out info, Length);
}

template <class T>
constexpr bool is_real = std::is_same_v<T, double>;

/// The routine for `T`, of a pair that take the same parameters.
template <class T, class ForReal, class ForComplex>
constexpr auto& routine(ForReal& for_real, ForComplex& for_complex) {
    if constexpr (is_real<T>) {
        return for_real;
    } else {
        return for_complex;
    }
}

/// Checks that LAPACK's own integers can count `elements`.
inline void check_countable(Index elements) {
    if (elements > std::numeric_limits<blasint>::max()) {
        fail(ErrorCode::too_large, "LAPACK cannot work on {} elements at once", elements);
    }
}

/// Calls `run(work, size)` twice: to ask how much working space it wants, and then with that much.
template <class T, class Run>
void with_workspace(const Run& run) {
    T wanted{};
    run(&wanted, -1);
    std::vector<T> work(static_cast<std::size_t>(std::real(wanted)));
    run(work.data(), static_cast<blasint>(work.size()));
}

}  // namespace eindb::lapack
