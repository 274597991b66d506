#pragma once

#include "core/graph/expr.h"
#include "core/tensor/statistics.h"

namespace eindb {

/// All but the totals. A complex tensor is described by its magnitudes, and unfilled cells count as
/// zeros.
Statistics statistics_of(const Expr& x);

}  // namespace eindb
