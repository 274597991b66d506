#pragma once

// Reshapes that let a kernel ignore the rank of its input.

#include "core/base/axes.h"
#include "core/graph/expr.h"

namespace eindb {

/// `x`, dense and in its `merged_shape`.
Expr merge_axes(const Expr& x, std::size_t first, std::size_t end);

/// `x` as a matrix in its own layout, whose rows run along `axis`.
Expr to_rows(const Expr& x, std::size_t axis);

/// The inverse, for a tensor of `shape`; the rows may have a new length.
Expr from_rows(const Expr& rows, const Shape& shape, std::size_t axis);

}  // namespace eindb
