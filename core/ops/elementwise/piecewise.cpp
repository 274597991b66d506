// Operations with kinks or steps.

#include "core/ops/elementwise/operation.h"

namespace eindb {
namespace {

bool is_exact(DType dtype) { return !is_inexact(dtype); }
bool has_no_sign(DType dtype) { return is_unsigned(dtype) || dtype == DType::boolean; }

Expr is_below(const Expr& a, const Expr& b) { return elementwise("lt", {a, b}); }
Expr is_at_most(const Expr& a, const Expr& b) { return elementwise("lte", {a, b}); }

Expr magnitude_gradient(const Backward& at) { return at.grad * elementwise("sign", {at.x()}); }

/// The sign of a complex number turns with it, though that of a real one is flat.
Expr sign_gradient(const Backward& at) {
    if (!is_complex(at.result.dtype())) return zero_gradient(at);
    const Expr mirrored = elementwise("conj", {at.result * at.result * at.grad});
    return gated(at.x(), (at.grad - mirrored) / (number(2.0) * elementwise("abs", {at.x()})));
}

/// The gradient for an operand that is chosen unless `a` is below `b`. A tie shares it equally.
Expr unless_below(const Backward& at, const Expr& a, const Expr& b) {
    const Expr share = where(elementwise("eq", {a, b}), at.grad * number(0.5), at.grad);
    return where(is_below(a, b), number(0.0), share);
}
Expr unless_x_is_below(const Backward& at) { return unless_below(at, at.x(), at.y()); }
Expr unless_y_is_below(const Backward& at) { return unless_below(at, at.y(), at.x()); }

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

const ElementwiseTable& piecewise_ops() {
    using enum ElementwiseOp::Offer;
    static const ElementwiseTable table{
        {
            .name = "abs",
            .aliases = {"absolute"},
            .summary = "The absolute value; that of a complex number is real.",
            .typing = typing::real_part,
            .shortcut = unchanged_if<has_no_sign>,
            .gradients = {magnitude_gradient},
        },
        {
            .name = "sign",
            .summary = "-1, 0 or 1; for a complex number, x / abs(x).",
            .typing = typing::promoted,
            .gradients = {sign_gradient},
        },
        {
            .name = "relu",
            .summary = "x where it is positive, and otherwise 0.",
            .typing = typing::promoted,
            .shortcut = unchanged_if<has_no_sign>,
            .gradients = {[](const Backward& at) { return gated(at.result, at.grad); }},
        },
        {
            .name = "floor",
            .summary = "Rounds down.",
            .typing = typing::promoted,
            .shortcut = unchanged_if<is_exact>,
            .gradients = {zero_gradient},
        },
        {
            .name = "ceil",
            .summary = "Rounds up.",
            .typing = typing::promoted,
            .shortcut = unchanged_if<is_exact>,
            .gradients = {zero_gradient},
        },
        {
            .name = "trunc",
            .summary = "Rounds toward zero.",
            .typing = typing::promoted,
            .shortcut = unchanged_if<is_exact>,
            .gradients = {zero_gradient},
        },
        {
            .name = "rint",
            .summary = "Rounds to the nearest whole float, with ties to even.",
            .typing = typing::inexact,
            .gradients = {zero_gradient},
        },
        {
            .name = "minimum",
            .signature = "x, y|other",
            .summary = "The smaller of each pair; NaN if either is.",
            .typing = typing::promoted,
            .gradients = {unless_y_is_below, unless_x_is_below},
        },
        {
            .name = "maximum",
            .signature = "x, y|other",
            .summary = "The larger of each pair; NaN if either is.",
            .typing = typing::promoted,
            .gradients = {unless_x_is_below, unless_y_is_below},
        },
        {
            .name = "where",
            .signature = "condition, then, or_else",
            .typing = typing::choice,
            .gradients = {zero_gradient, [](const Backward& at) { return gated(at.x(), at.grad); },
                          [](const Backward& at) { return where(at.x(), number(0.0), at.grad); }},
            .offer = internal,
        },
        {
            .name = "clip",
            .signature = "x, low, high",
            .typing = typing::promoted,
            .gradients = {clipped_gradient, lower_bound_gradient, upper_bound_gradient},
            .cost = 2,
            .offer = internal,
        },
        {
            .name = "nan_to_num",
            .signature = "x, nan, posinf, neginf",
            .typing = typing::promoted,
            .gradients = {[](const Backward& at) {
                return gated(elementwise("isfinite", {at.x()}), at.grad);
            }},
            .cost = 2,
            .offer = internal,
        },
    };
    return table;
}

}  // namespace eindb
