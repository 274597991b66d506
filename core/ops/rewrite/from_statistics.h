#pragma once

// The rules that answer from the statistics of stored blocks, or skip blocks by them.

#include <optional>

#include "core/graph/expr.h"

namespace eindb {

/// `x.max()`, `x[1:].std()`, `nanmean(x)` and the like.
std::optional<Expr> reduce_from_statistics(const Expr& x);

/// `isnan(x).sum()`, `(x > 1).any()` and the like.
std::optional<Expr> count_from_statistics(const Expr& x);

/// A comparison with a constant need not read the blocks in which all elements answer alike.
std::optional<Expr> skip_settled_blocks(const Expr& x);

/// `argmax`, `argmin` and `topk` of all elements need not read the blocks that cannot win.
std::optional<Expr> skip_losing_blocks(const Expr& x);

}  // namespace eindb
