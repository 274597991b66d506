#pragma once

#include <string>

#include "core/graph/expr.h"

namespace eindb {

/// The values as NumPy's `print` shows them, without a final newline. Past `threshold` elements
/// the middle of each long axis is left out, and is not computed.
std::string array_text(const Expr& x, Index threshold = 1000);

}  // namespace eindb
