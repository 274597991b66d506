#pragma once

// The `FactorGradient` of each factorisation, as in PyTorch. Columns that only complete a basis are
// arbitrary, and pass none. Where the vectors were not computed, a rule computes them.

#include "core/ops/linalg/factors.h"

namespace eindb {

Expr determinant_gradient(const Expr& a, const Factors& factors, std::size_t position,
                          const Expr& grad);
Expr cholesky_gradient(const Expr& a, const Factors& factors, std::size_t position,
                       const Expr& grad);
Expr qr_gradient(const Expr& a, const Factors& factors, std::size_t position, const Expr& grad);
Expr svd_gradient(const Expr& a, const Factors& factors, std::size_t position, const Expr& grad);
Expr eigh_gradient(const Expr& a, const Factors& factors, std::size_t position, const Expr& grad);

}  // namespace eindb
