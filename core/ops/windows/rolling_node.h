#pragma once

#include "core/graph/expr.h"
#include "core/kernels/rolling.h"

namespace eindb {

/// In the shape of `x`, which is dense and real: the statistic of the run that starts `before`
/// elements ahead of each. It is computed in float64 and cast to `dtype`. The gradient holds only
/// for float64 and the defaults of `RollingWindow`, which are pandas'.
Expr rolled(const Expr& x, const RollingWindow& run, std::size_t axis, Index before, DType dtype);

}  // namespace eindb
