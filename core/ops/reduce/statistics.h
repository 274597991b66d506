#pragma once

// Reductions that are composed of others. They mean what NumPy's and SciPy's do.

#include "core/ops/reduce.h"

namespace eindb {

/// In one pass, dividing by the count less `ddof`.
Expr variance(const Expr& x, const Axes& axes, bool keepdims, double ddof);
Expr standard_deviation(const Expr& x, const Axes& axes, bool keepdims, double ddof);

/// The `order`-norm of the elements along `axes`, taken as one vector.
Expr vector_norm(const Expr& x, const Axes& axes, bool keepdims, double order = 2);

Expr logsumexp(const Expr& x, const Axes& axes, bool keepdims);
Expr softmax(const Expr& x, const Axes& axes);
Expr log_softmax(const Expr& x, const Axes& axes);

/// `sum`, `mean`, `min` or `max` of the elements that are not NaN. The result is dense.
Expr reduce_ignoring_nan(const Reduction& reduce, const Expr& x, const Axes& axes, bool keepdims);
Expr variance_ignoring_nan(const Expr& x, const Axes& axes, bool keepdims, double ddof);
Expr deviation_ignoring_nan(const Expr& x, const Axes& axes, bool keepdims, double ddof);

}  // namespace eindb
