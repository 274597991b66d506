#pragma once

// Nodes with several results. A factorisation takes one row of matrices in double precision, and
// each of its factors has an item for each matrix.

#include <vector>

#include "core/exec/dense/linalg.h"
#include "core/graph/expr.h"

namespace eindb {

using Factors = std::vector<Expr>;

/// Views of one node, which is computed once however they are read. No gradient passes them.
Factors factorize(const Expr& a, dense::Factorization factorization);

/// The gradient for `a`, given `grad` for the factor at `position`.
using FactorGradient = Expr (*)(const Expr& a, const Factors& factors, std::size_t position,
                                const Expr& grad);

/// The same values, whose gradients go straight to `a` by the `rule`, however they were computed.
Factors with_gradient(const Expr& a, const Factors& factors, FactorGradient rule);

}  // namespace eindb
