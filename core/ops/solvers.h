#pragma once

// NumPy's solvers, for stacks of matrices of which each fits in memory. As in NumPy, they compute
// in double precision and round the result.

#include "core/graph/expr.h"

namespace eindb {

/// Computing either throws `singular_matrix`.
Expr solve(const Expr& a, const Expr& b);
Expr inv(const Expr& a);

/// Singular values up to `cutoff` times the largest count as zero. Computing it throws
/// `non_finite` for a matrix with a NaN or an infinity.
Expr pinv(const Expr& a, double cutoff);

/// Largest first, along the last axis. Computing them throws as `pinv` does.
Expr singular_values(const Expr& a);

}  // namespace eindb
