#pragma once

#include <optional>

#include "core/graph/expr.h"

namespace eindb {

/// An expression that is differentiated as `meaning` and computed as `cheaper`, which has the same
/// type and values. It serves an operation that knows a cheaper form which no rule could find.
Expr computed_as(const Expr& meaning, const Expr& cheaper);

/// The `cheaper` of an expression that `computed_as` made.
std::optional<Expr> cheaper_form(const Expr& x);

}  // namespace eindb
