#include <algorithm>

#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/linalg.h"
#include "core/ops/linalg/gradients.h"
#include "core/ops/linalg/matrices.h"
#include "core/ops/products.h"
#include "core/ops/reduce.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

/// How many rows of a tall matrix are factored at once. It follows from the shape and the size of a
/// block alone, so that neither threads nor memory change a bit of the result.
Index rows_per_panel(const Expr& a) {
    const Index columns = a.shape()[2];
    return std::max(checked_multiply(columns, 4), 2 * box_elements(a.dtype()) / columns);
}

bool is_streamed(const Expr& a, Basis basis) {
    return basis != Basis::complete && a.shape()[1] / 2 >= rows_per_panel(a);
}

/// How many of `extent` vectors a factor has.
Index basis_size(Basis basis, Index extent, Index shorter_side) {
    if (basis == Basis::none) return 0;
    return basis == Basis::complete ? extent : shorter_side;
}

/// For a matrix without elements, any basis will do.
Expr standard_basis(const Expr& a, Index rows, Index columns) {
    return broadcast_to(cast(eye(rows, columns), a.dtype()), {a.shape()[0], rows, columns});
}

/// A tall matrix is cut into panels of rows. Their R factors, above the rows that are left over,
/// make a much shorter matrix with the same R (this is TSQR).
Factors qr_factors(const Expr& a, Basis basis) {
    const Index items = a.shape()[0];
    const Index rows = a.shape()[1];
    const Index n = a.shape()[2];
    const Index k = std::min(rows, n);
    const Index q_columns = basis_size(basis, rows, k);
    if (k == 0) return {standard_basis(a, 0, n), standard_basis(a, rows, q_columns)};
    if (!is_streamed(a, basis)) return factorize(a, dense::qr(a.dtype(), rows, n, q_columns));

    const Index height = rows_per_panel(a);
    const Index count = rows / height;
    const Index left_over = rows % height;
    const Expr panels = reshape(narrow(a, 1, 0, count * height), {items * count, height, n});
    const Factors first = qr_factors(panels, basis);
    const Expr triangles = reshape(first[0], {items, count * n, n});
    Factors second =
        qr_factors(concatenate({triangles, narrow(a, 1, count * height, left_over)}, 1), basis);
    if (basis == Basis::none) return second;

    const Expr turns = reshape(narrow(second[1], 1, 0, count * n), {items * count, n, n});
    const Expr turned = reshape(matmul(first[1], turns), {items, count * height, n});
    return {second[0], concatenate({turned, narrow(second[1], 1, count * n, left_over)}, 1)};
}

Factors svd_factors(const Expr& a, Basis basis) {
    const Index rows = a.shape()[1];
    const Index columns = a.shape()[2];
    if (rows == 0 || columns == 0) {
        return {full({a.shape()[0], 0}, Scalar::zero(a.dtype())),
                standard_basis(a, rows, basis_size(basis, rows, 0)),
                standard_basis(a, basis_size(basis, columns, 0), columns)};
    }
    if (is_streamed(a, basis)) {
        const Factors reduced = qr_factors(a, basis);
        Factors factors = svd_factors(reduced[0], basis);
        if (basis != Basis::none) factors[1] = matmul(reduced[1], factors[1]);
        return factors;
    }
    if (const Expr tall = transposed_matrices(a); is_streamed(tall, basis)) {
        Factors factors = svd_factors(tall, basis);
        if (basis == Basis::none) return factors;
        return {factors[0], transposed_matrices(factors[2]), transposed_matrices(factors[1])};
    }
    using lapack::Vectors;
    const Vectors vectors = basis == Basis::none      ? Vectors::none
                            : basis == Basis::reduced ? Vectors::thin
                                                      : Vectors::full;
    return factorize(a, dense::svd(a.dtype(), rows, columns, vectors));
}

/// The factors in the stack and the precision of `a`.
Factors like_matrices(const Expr& a, Factors factors) {
    for (Expr& factor : factors)
        factor = restacked(factor, stack_shape(a), solver_dtype(a.dtype()));
    return factors;
}

/// The determinant's sign and logarithm, in one row and in double precision.
Factors log_determinants(const Expr& a) {
    const Index n = square_order(a);
    const Expr matrices = precise_matrices(a);
    const DType dtype = matrices.dtype();
    const Shape items{matrices.shape()[0]};
    const Factors parts = n == 0 ? Factors{full(items, Scalar::integer(1).cast(dtype)),
                                           full(items, Scalar::zero(dtype))}
                                 : factorize(matrices, dense::log_determinant(dtype, n));
    return with_gradient(matrices, parts, determinant_gradient);
}

}  // namespace

Expr det(const Expr& a) {
    const Factors parts = log_determinants(a);
    return like_matrices(a, {parts[0] * op::exp(op::real(parts[1]))})[0];
}

Factors slogdet(const Expr& a) {
    const Factors parts = like_matrices(a, log_determinants(a));
    return {parts[0], op::real(parts[1])};
}

Factors qr(const Expr& a, Basis basis) {
    const Expr matrices = precise_matrices(a);
    Factors factors = with_gradient(matrices, qr_factors(matrices, basis), qr_gradient);
    if (basis == Basis::complete) {
        const Expr& r = factors[0];
        const Shape below{r.shape()[0], matrices.shape()[1] - r.shape()[1], r.shape()[2]};
        factors[0] = concatenate({r, full(below, Scalar::zero(r.dtype()))}, 1);
    }
    return like_matrices(a, factors);
}

Factors svd(const Expr& a, Basis basis) {
    const Expr matrices = precise_matrices(a);
    Factors factors =
        like_matrices(a, with_gradient(matrices, svd_factors(matrices, basis), svd_gradient));
    factors[0] = op::real(factors[0]);
    return factors;
}

Expr hermitian(const Expr& a, Triangle triangle) {
    const Expr depth = depth_below_diagonal(square_order(a));
    const Expr is_given = (triangle == Triangle::lower ? op::gt : op::lt)(depth, number(0.0));
    const Expr given = with_layout(a, Layout::dense);
    const Expr mirrored = where(is_given, given, adjoint_matrices(given));
    return where(depth, mirrored, op::real(given));
}

Expr cholesky(const Expr& a, Triangle triangle) {
    const Expr matrices = precise_matrices(hermitian(a, triangle));
    const Factors factors =
        factorize(matrices, dense::cholesky(matrices.dtype(), a.shape().back()));
    const Expr lower = with_gradient(matrices, factors, cholesky_gradient)[0];
    return like_matrices(a, {triangle == Triangle::lower ? lower : adjoint_matrices(lower)})[0];
}

Factors eigh(const Expr& a, Triangle triangle, bool with_vectors) {
    const Expr matrices = precise_matrices(hermitian(a, triangle));
    Factors factors =
        factorize(matrices, dense::eigh(matrices.dtype(), a.shape().back(), with_vectors));
    factors = like_matrices(a, with_gradient(matrices, factors, eigh_gradient));
    factors[0] = op::real(factors[0]);
    return factors;
}

Factors eig(const Expr& a, bool with_vectors) {
    const Index n = square_order(a);
    const Expr matrices = precise_matrices(a);
    Factors factors = factorize(matrices, dense::eig(matrices.dtype(), n, with_vectors));
    const DType dtype = solver_dtype(a.dtype());
    const bool is_real = !is_complex(dtype) &&
                         !evaluate(reduction::any(op::imag(factors[0]), {0, 1})).item().to_bool();
    for (Expr& factor : factors) {
        factor = is_real ? restacked(op::real(factor), stack_shape(a), dtype)
                         : restacked(factor, stack_shape(a), promote(dtype, DType::complex64));
    }
    return factors;
}

}  // namespace eindb
