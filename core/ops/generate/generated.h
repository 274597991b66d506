#pragma once

#include <string>

#include "core/exec/dense/generated.h"
#include "core/graph/expr.h"

namespace eindb {

/// A dense tensor whose elements follow from their positions alone, and so are never stored.
/// `cost` is that of `Node::cost`.
Expr generated(std::string description, DType dtype, Shape shape, int cost,
               dense::Generator generator);

}  // namespace eindb
