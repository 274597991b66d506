#pragma once

#include <functional>
#include <string>

#include "core/graph/expr.h"

namespace eindb {

/// Writes the elements at the row-major `positions`, contiguously. Callable from any thread.
using Generator = std::function<void(const Range& positions, void* out)>;

/// A dense tensor whose elements follow from their positions alone, and so are never stored.
/// `cost` is that of `Node::cost`.
Expr generated(std::string description, DType dtype, Shape shape, int cost, Generator generator);

}  // namespace eindb
