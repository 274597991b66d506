#pragma once

#include <string_view>

#include "core/graph/expr.h"

namespace eindb {

/// The name under which `explain` reports this.
inline constexpr std::string_view hoisting_rule = "hoist loop invariants";

/// Whether to compute `x` once before a loop that reads it and never changes it. Unlike the rewrite
/// rules this spans many plans, so the interpreter asks for it as it enters a loop.
bool is_worth_hoisting(const Expr& x);

}  // namespace eindb
