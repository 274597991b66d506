#pragma once

#include <vector>

#include "core/graph/expr.h"

namespace eindb {

/// Reverse-mode gradients of the rank-0 `loss`, as lazy expressions in the targets' shapes and
/// dtypes. Throws `type_error` if a target is not floating or the loss does not depend on it.
std::vector<Expr> gradients(const Expr& loss, const std::vector<Expr>& targets);

/// The same values, through which no gradient flows. For a held `x` this is a leaf, so that the
/// graph behind it can be freed.
Expr detach(const Expr& x);

}  // namespace eindb
