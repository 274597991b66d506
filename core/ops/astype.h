#pragma once

#include "core/graph/expr.h"

namespace eindb {

/// NumPy's `astype`: as `cast`, but also between numbers, times and strings. NaT and NaN become one
/// another. A time with the generic unit keeps the unit of `x`, or finds it by reading the strings.
Expr astype(const Expr& x, DType dtype);

}  // namespace eindb
