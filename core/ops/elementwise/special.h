#pragma once

// Activations, as in PyTorch.

#include "core/graph/expr.h"

namespace eindb {

Expr gelu(const Expr& x);
Expr gelu_by_tanh(const Expr& x);
Expr silu(const Expr& x);

}  // namespace eindb
