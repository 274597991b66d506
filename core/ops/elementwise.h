#pragma once

#include <string_view>
#include <vector>

#include "core/graph/expr.h"

namespace eindb {

/// Applies the elementwise operation of that name or alias ("add", "tanh", "lt", "where"), with
/// NumPy's broadcasting and promotion.
Expr elementwise(std::string_view name, const std::vector<Expr>& operands);

/// Whether the node of `x` applies the operation of that name, to its inputs.
bool is_result_of(const Expr& x, std::string_view name);

/// The dtype that NumPy promotes these to, where weak operands yield.
DType result_dtype(const std::vector<Expr>& operands);

/// As `astype`: truncates and wraps. The result is never weak.
Expr cast(const Expr& x, DType dtype);

/// For writes into a stored dtype: computing it throws `type_error` for a value that does not fit.
Expr convert(const Expr& x, DType dtype);

Expr where(const Expr& condition, const Expr& then, const Expr& otherwise);

Expr operator-(const Expr& x);
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);

}  // namespace eindb
