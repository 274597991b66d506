#pragma once

// Rules for the ways in which NumPy code, and above all xarray, spells groups and rolling windows.

#include <optional>

#include "core/graph/expr.h"

namespace eindb {

/// `stack([x[rows].mean(0) for rows in groups])` is one scatter-reduce of `x`.
std::optional<Expr> group_in_one_pass(const Expr& x);

/// `sliding_window_view(pad(x, ...), n, axis).sum(-1)` is one rolling sum of `x`.
std::optional<Expr> roll_in_one_pass(const Expr& x);

}  // namespace eindb
