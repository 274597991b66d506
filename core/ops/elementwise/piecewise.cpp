// Operations with kinks or steps.

#include "core/ops/elementwise/tables.h"

namespace eindb {
namespace {

bool is_exact(DType dtype) { return !is_inexact(dtype); }
bool has_no_sign(DType dtype) { return is_unsigned(dtype) || dtype == DType::boolean; }

Expr is_below(const Expr& a, const Expr& b) { return op::lt(a, b); }
Expr is_at_most(const Expr& a, const Expr& b) { return op::lte(a, b); }

Expr magnitude_gradient(const Backward& at) { return at.grad * op::sign(at.x()); }

/// The sign of a complex number turns with it, though that of a real one is flat.
Expr sign_gradient(const Backward& at) {
    if (!is_complex(at.result.dtype())) return zero_gradient(at);
    const Expr mirrored = op::conj(at.result * at.result * at.grad);
    return gated(at.x(), (at.grad - mirrored) / (number(2.0) * op::abs(at.x())));
}

/// The gradient for an operand that is chosen unless `a` is below `b`. A tie shares it equally.
Expr unless_below(const Backward& at, const Expr& a, const Expr& b) {
    const Expr share = where(op::eq(a, b), at.grad * number(0.5), at.grad);
    return where(is_below(a, b), number(0.0), share);
}
Expr unless_x_is_below(const Backward& at) { return unless_below(at, at.x(), at.y()); }
Expr unless_y_is_below(const Backward& at) { return unless_below(at, at.y(), at.x()); }

/// Only real floats have kernels that pass over NaN.
template <const ElementwiseOp& plain>
std::optional<Expr> unless_real_floats(const Operands& operands) {
    const DType dtype = result_dtype(operands);
    if (is_float(dtype)) return std::nullopt;
    const Expr& x = operands[0];
    const Expr& y = operands[1];
    if (is_exact(dtype)) return plain(x, y);
    return where(op::isnan(y), x, where(op::isnan(x), y, plain(x, y)));
}

/// A tie goes to x.
Expr if_x_is_chosen(const Backward& at) { return gated(op::eq(at.x(), at.result), at.grad); }
Expr unless_x_is_chosen(const Backward& at) { return gated(op::ne(at.x(), at.result), at.grad); }

Expr clipped_gradient(const Backward& at) {
    return gated(is_at_most(at.operands[1], at.x()) * is_at_most(at.x(), at.operands[2]), at.grad);
}
Expr lower_bound_gradient(const Backward& at) {
    const Expr& low = at.operands[1];
    return gated(is_below(at.x(), low) * is_below(low, at.operands[2]), at.grad);
}
Expr upper_bound_gradient(const Backward& at) {
    const Expr& high = at.operands[2];
    return gated(is_below(high, at.x()) + is_below(high, at.operands[1]), at.grad);
}

}  // namespace

namespace op {

using Offer = ElementwiseOp::Offer;

constexpr ElementwiseOp abs{
    .name = "abs",
    .aliases = {"absolute"},
    .summary = "The absolute value; that of a complex number is real.",
    .typing = typing::real_part,
    .special_case = unchanged_if<has_no_sign>,
    .gradients = {magnitude_gradient},
};

constexpr ElementwiseOp sign{
    .name = "sign",
    .summary = "-1, 0 or 1; for a complex number, x / abs(x).",
    .typing = typing::promoted,
    .gradients = {sign_gradient},
};

constexpr ElementwiseOp relu{
    .name = "relu",
    .summary = "x where it is positive, and otherwise 0.",
    .typing = typing::promoted,
    .special_case = unchanged_if<has_no_sign>,
    .gradients = {[](const Backward& at) { return gated(at.result, at.grad); }},
};

constexpr ElementwiseOp floor{
    .name = "floor",
    .summary = "Rounds down.",
    .typing = typing::promoted,
    .special_case = unchanged_if<is_exact>,
    .gradients = {zero_gradient},
};

constexpr ElementwiseOp ceil{
    .name = "ceil",
    .summary = "Rounds up.",
    .typing = typing::promoted,
    .special_case = unchanged_if<is_exact>,
    .gradients = {zero_gradient},
};

constexpr ElementwiseOp trunc{
    .name = "trunc",
    .aliases = {"fix"},
    .summary = "Rounds toward zero.",
    .typing = typing::promoted,
    .special_case = unchanged_if<is_exact>,
    .gradients = {zero_gradient},
};

constexpr ElementwiseOp rint{
    .name = "rint",
    .summary = "Rounds to the nearest whole float, with ties to even.",
    .typing = typing::inexact,
    .gradients = {zero_gradient},
};

constexpr ElementwiseOp minimum{
    .name = "minimum",
    .signature = "x, y|other",
    .summary = "The smaller of each pair; NaN if either is.",
    .typing = typing::promoted,
    .gradients = {unless_y_is_below, unless_x_is_below},
};

constexpr ElementwiseOp maximum{
    .name = "maximum",
    .signature = "x, y|other",
    .summary = "The larger of each pair; NaN if either is.",
    .typing = typing::promoted,
    .gradients = {unless_x_is_below, unless_y_is_below},
};

constexpr ElementwiseOp fmin{
    .name = "fmin",
    .signature = "x, y|other",
    .summary = "The smaller of each pair; NaN only if both are.",
    .typing = typing::promoted,
    .special_case = unless_real_floats<minimum>,
    .gradients = {if_x_is_chosen, unless_x_is_chosen},
};

constexpr ElementwiseOp fmax{
    .name = "fmax",
    .signature = "x, y|other",
    .summary = "The larger of each pair; NaN only if both are.",
    .typing = typing::promoted,
    .special_case = unless_real_floats<maximum>,
    .gradients = {if_x_is_chosen, unless_x_is_chosen},
};

constexpr ElementwiseOp where{
    .name = "where",
    .signature = "condition, then, or_else",
    .typing = typing::choice,
    .gradients = {zero_gradient, [](const Backward& at) { return gated(at.x(), at.grad); },
                  [](const Backward& at) { return where(at.x(), number(0.0), at.grad); }},
    .offer = Offer::internal,
};

constexpr ElementwiseOp clip{
    .name = "clip",
    .signature = "x, low, high",
    .typing = typing::promoted,
    .gradients = {clipped_gradient, lower_bound_gradient, upper_bound_gradient},
    .cost = 2,
    .offer = Offer::internal,
};

constexpr ElementwiseOp nan_to_num{
    .name = "nan_to_num",
    .signature = "x, nan, posinf, neginf",
    .typing = typing::promoted,
    .gradients = {[](const Backward& at) { return gated(op::isfinite(at.x()), at.grad); }},
    .cost = 2,
    .offer = Offer::internal,
};

}  // namespace op

ElementwiseTable piecewise_ops() {
    static constexpr std::array table{
        &op::abs,     &op::sign,    &op::relu, &op::floor, &op::ceil,  &op::trunc, &op::rint,
        &op::minimum, &op::maximum, &op::fmin, &op::fmax,  &op::where, &op::clip,  &op::nan_to_num};
    return table;
}

}  // namespace eindb
