#pragma once

// `take_points` and `put_points` for sparse tensors. The cost follows the entries and the points.

#include "core/ops/index/points.h"

namespace eindb {

Expr take_sparse_points(const Expr& x, const Points& points);

/// `values` is sparse too.
Expr put_sparse_points(const Expr& x, const Points& points, const Expr& values);

}  // namespace eindb
