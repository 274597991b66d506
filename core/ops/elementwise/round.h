#pragma once

#include "core/graph/expr.h"

namespace eindb {

/// Rounds to a multiple of 10^-decimals, with ties to even.
Expr round_to_decimals(const Expr& x, Index decimals);

}  // namespace eindb
