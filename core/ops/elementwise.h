#pragma once

#include <vector>

#include "core/graph/expr.h"
#include "core/ops/elementwise/operation.h"

namespace eindb {

/// The elementwise functions that other code builds on, as in `op::tanh(x)`. The tables in
/// core/ops/elementwise define these, and others that only programs call.
namespace op {

extern const ElementwiseOp add, sub, mul, div, floor_divide, mod, pow, negative, positive, square,
    sqrt, reciprocal, real, imag, conj, complex, angle;
extern const ElementwiseOp eq, ne, lt, lte, gt, gte, isnan, isinf, isfinite, logical_and,
    logical_or, logical_xor, logical_not, bitwise_and, bitwise_or, bitwise_xor, invert, left_shift,
    right_shift;
extern const ElementwiseOp abs, sign, relu, floor, rint, minimum, maximum, fmin, fmax, where, clip,
    nan_to_num;
extern const ElementwiseOp ldexp, mantissa, exponent, bitwise_count;
extern const ElementwiseOp exp, exp_of_entries, log, log2, log10, sigmoid, sin, cos, tan, asin,
    acos, atan, atan2, hypot, sinh, cosh, tanh, asinh, acosh, atanh;

}  // namespace op

/// The dtype that NumPy promotes these to, where weak operands yield.
DType result_dtype(const std::vector<Expr>& operands);

/// The lowest (`side` -1) or highest (`side` 1) value of `dtype`.
Expr extreme_of(DType dtype, int side);

/// As `astype` among numbers: truncates and wraps. The result is never weak. Otherwise it stays
/// within a kind, changing the unit of a time or the width of a string, or takes an integer for a
/// timedelta. So an operation that casts its input to a float refuses times and strings.
Expr cast(const Expr& x, DType dtype);

/// For writes into a stored dtype: computing it throws `type_error` for a value that does not fit.
/// Strings are read as dates where `dtype` is a datetime, and otherwise stay as wide as they need.
Expr convert(const Expr& x, DType dtype);

Expr where(const Expr& condition, const Expr& then, const Expr& otherwise);

Expr operator-(const Expr& x);
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);

}  // namespace eindb
