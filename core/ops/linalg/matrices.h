#pragma once

// The vocabulary of the solvers and factorisations. A matrix lies on the last two axes.

#include "core/graph/expr.h"

namespace eindb {

/// Both throw `shape_mismatch`.
void check_matrices(const Expr& x);
Index square_order(const Expr& x);

Expr transposed_matrices(const Expr& x);
Expr adjoint_matrices(const Expr& x);

/// The dtype of a result: integers give float64.
DType solver_dtype(DType dtype);

Shape stack_shape(const Expr& x);

/// `x`, broadcast to the `stack`, as one row of matrices in double precision.
Expr precise_matrices(const Expr& x, const Shape& stack, DType dtype);
Expr precise_matrices(const Expr& x);

/// The inverse: `results`, one for each matrix along axis 0, in `dtype` and under the `stack`.
Expr restacked(const Expr& results, const Shape& stack, DType dtype);

/// The row's number less the column's, at each place of an n by n matrix.
Expr depth_below_diagonal(Index n);

}  // namespace eindb
