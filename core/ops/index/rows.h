#pragma once

// Dense indexing along the middle axis of [outer, rows, inner]. `numbers` are dense int64 [n] row
// numbers, which are in bounds. All of it works on tensors larger than memory.

#include "core/graph/expr.h"

namespace eindb {

/// `x[:, numbers, :]`, or the same along any axis of a tensor of any rank.
Expr take_rows(const Expr& x, const Expr& numbers, std::size_t axis = 1);

/// A copy of `x` after `x[:, numbers, :] = values`. Of repeated numbers, the last wins.
Expr put_rows(const Expr& x, const Expr& numbers, const Expr& values);

/// [outer, extent, inner], where each row is the sum of the floating `values` that have its number.
Expr sum_rows(Index extent, const Expr& numbers, const Expr& values);

}  // namespace eindb
