#include "core/ops/linalg/gradients.h"

#include "core/ops/elementwise.h"
#include "core/ops/linalg.h"
#include "core/ops/linalg/matrices.h"
#include "core/ops/products.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

Expr as_row(const Expr& vectors) { return expand_dims(vectors, {1}); }
Expr as_column(const Expr& vectors) { return expand_dims(vectors, {2}); }

Expr adjoint_times(const Expr& a, const Expr& b) { return matmul(adjoint_matrices(a), b); }
Expr times_adjoint(const Expr& a, const Expr& b) { return matmul(a, adjoint_matrices(b)); }
Expr skew_part(const Expr& x) { return (x - adjoint_matrices(x)) * number(0.5); }

/// `x / y`, and zero where `y` is.
Expr quotient_or_zero(const Expr& x, const Expr& y) {
    return where(y, x / where(y, y, number(1.0)), number(0.0));
}

/// `x[i, j] / (values[j] - values[i])`. Vectors with equal values may turn among themselves, so a
/// loss that is well defined does not depend on that.
Expr over_gaps(const Expr& x, const Expr& values) {
    return quotient_or_zero(x, as_row(values) - as_column(values));
}

/// For a matrix that is not wide, given `turn`, which is `R gR^H - gQ^H Q`.
Expr tall_qr_gradient(const Expr& q, const Expr& r, const Expr& for_q, const Expr& turn) {
    return times_adjoint(for_q + matmul(q, hermitian(turn, Triangle::lower)), inv(r));
}

/// For `a = u s v^H`, given `grad` for `u`. With `turns_phase`, it includes the phase that each
/// pair of complex vectors shares, which only one of the two may count.
Expr left_vectors_gradient(const Expr& u, const Expr& s, const Expr& v, const Expr& grad,
                           bool turns_phase) {
    const Expr projected = adjoint_times(u, grad);
    const Expr skew = skew_part(projected);
    Expr inner = over_gaps(number(2.0) * skew, op::square(s)) * as_row(s);
    if (turns_phase && is_complex(u.dtype())) {
        inner = where(depth_below_diagonal(s.shape()[1]), inner, quotient_or_zero(skew, as_row(s)));
    }
    Expr left = matmul(u, inner);
    if (u.shape()[1] > u.shape()[2]) {
        left = left + quotient_or_zero(grad - matmul(u, projected), as_row(s));
    }
    return times_adjoint(left, v);
}

}  // namespace

Expr determinant_gradient(const Expr& a, const Factors& factors, std::size_t position,
                          const Expr& grad) {
    if (position == 0 && !is_complex(a.dtype())) return full(a.shape(), Scalar::zero(a.dtype()));
    const Expr turn = number(Scalar::complex(0, 1)) * op::imag(op::conj(factors[0]) * grad);
    const Expr weight = position == 0 ? turn : op::real(grad);
    return expand_dims(weight, {1, 2}) * adjoint_matrices(inv(a));
}

Expr cholesky_gradient(const Expr& /*a*/, const Factors& factors, std::size_t /*position*/,
                       const Expr& grad) {
    const Expr inverse = inv(factors[0]);
    const Expr inner = hermitian(adjoint_times(factors[0], grad), Triangle::lower) * number(0.5);
    return adjoint_times(inverse, matmul(inner, inverse));
}

Expr qr_gradient(const Expr& a, const Factors& factors, std::size_t position, const Expr& grad) {
    const Factors both = factors.size() == 2 ? factors : qr(a, Basis::reduced);
    const Index k = both[0].shape()[1];
    const Index extra = a.shape()[2] - k;
    const Expr q = narrow(both[1], 2, 0, k);
    const Expr r = narrow(both[0], 2, 0, k);
    const Expr for_r = position == 0 ? grad : full(both[0].shape(), Scalar::zero(a.dtype()));
    Expr for_q = position == 1 ? narrow(grad, 2, 0, k) : full(q.shape(), Scalar::zero(a.dtype()));

    // The columns of a wide matrix past its square only give R the columns Q^H a.
    const Expr for_extra = narrow(for_r, 2, k, extra);
    if (extra > 0) for_q = for_q + times_adjoint(narrow(a, 2, k, extra), for_extra);
    const Expr turn = times_adjoint(r, narrow(for_r, 2, 0, k)) - adjoint_times(for_q, q);
    const Expr for_square = tall_qr_gradient(q, r, for_q, turn);
    return extra == 0 ? for_square : concatenate({for_square, matmul(q, for_extra)}, 2);
}

Expr svd_gradient(const Expr& a, const Factors& factors, std::size_t position, const Expr& grad) {
    const Factors all = factors.size() == 3 ? factors : svd(a, Basis::reduced);
    const Expr s = op::real(all[0]);
    const Index k = s.shape()[1];
    const Expr u = narrow(all[1], 2, 0, k);
    const Expr v = adjoint_matrices(narrow(all[2], 1, 0, k));
    if (position == 0) return times_adjoint(u * as_row(op::real(grad)), v);
    if (position == 1) return left_vectors_gradient(u, s, v, narrow(grad, 2, 0, k), true);
    const Expr for_v = adjoint_matrices(narrow(grad, 1, 0, k));
    return adjoint_matrices(left_vectors_gradient(v, s, u, for_v, false));
}

Expr eigh_gradient(const Expr& a, const Factors& factors, std::size_t position, const Expr& grad) {
    const Factors both = factors.size() == 2 ? factors : eigh(a, Triangle::lower, true);
    const Expr& v = both[1];
    if (position == 0) return times_adjoint(v * as_row(op::real(grad)), v);
    const Expr inner = over_gaps(skew_part(adjoint_times(v, grad)), op::real(both[0]));
    return times_adjoint(matmul(v, inner), v);
}

}  // namespace eindb
