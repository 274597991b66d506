#pragma once

#include "core/graph/expr.h"

namespace eindb {

/// An expression that is differentiated as `meaning` and computed as `faster`, which has the same
/// type and values. A shortcut that skips nodes must go through here, or a gradient with respect to
/// one of the skipped nodes would be lost.
Expr computed_as(const Expr& meaning, const Expr& faster);

/// What the planner computes in place of `x`: `x` itself, unless it only stands for another node.
const Expr& to_compute(const Expr& x);

}  // namespace eindb
