#pragma once

// Operations on strings, and between strings and other dtypes.

#include <optional>

#include "core/ops/elementwise/operation.h"

namespace eindb {

/// Comparisons, `add` and `where`; empty for any other function or operands.
std::optional<Expr> apply_to_strings(const ElementwiseOp& op, const Operands& operands);

/// `x` in `dtype` if that is wider than its own.
Expr widen_strings(const Expr& x, DType dtype);

/// Whether each string is not empty.
Expr has_text(const Expr& x);

/// Each number or time as Python prints it.
Expr to_strings(const Expr& x);

/// Reads real numbers, or the counts of timedeltas. Computing it throws `type_error` for any other
/// text, and for a number that does not fit.
Expr parse_numbers(const Expr& x, DType dtype);

}  // namespace eindb
