#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/graph/expr.h"

namespace eindb {

/// NumPy's einsum, as pairwise products in the cheapest order found.
Expr einsum(std::string_view notation, const std::vector<Expr>& operands);

/// As NumPy's.
Expr matmul(const Expr& a, const Expr& b);
Expr dot(const Expr& a, const Expr& b);
Expr tensordot(const Expr& a, const Expr& b, const Axes& a_axes, const Axes& b_axes);

/// `sum(a * b, axes)` as a contraction, without the reduced axes, if `a` and `b` are the operands
/// of a broadcast product that a contraction computes faster.
std::optional<Expr> sum_of_products(const Expr& a, const Expr& b, const Axes& axes);

}  // namespace eindb
