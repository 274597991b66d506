#pragma once

#include <vector>

#include "core/value/value.h"

namespace eindb {

/// The tensors in `value` at any depth, in the order in which they are written.
std::vector<Expr> tensors_in(const Value& value);

/// The same, added to `tensors`.
void collect_tensors(const Value& value, std::vector<Expr>& tensors);

}  // namespace eindb
