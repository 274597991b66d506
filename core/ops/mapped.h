#pragma once

#include <string>
#include <vector>

#include "core/exec/dense/mapped.h"
#include "core/graph/expr.h"

namespace eindb {

/// A dense tensor of `dtype` that `mapping` computes from the operands, which are broadcast. A few
/// elements that are at hand are mapped at once, so that an error points at its line.
Expr map_elements(std::string description, const std::vector<Expr>& operands, DType dtype,
                  dense::Mapping mapping);

}  // namespace eindb
