#include "core/ops/elementwise/operation.h"

namespace eindb {
namespace {

bool is_not_bool(DType dtype) { return dtype != DType::boolean; }
bool is_real(DType dtype) { return !is_complex(dtype); }

/// The powers that NumPy too computes otherwise, and so exactly.
std::optional<Expr> simple_power(const Operands& operands) {
    const Expr& base = operands[0];
    if (!operands[1].is_weak() || is_complex(operands[1].dtype())) return std::nullopt;
    const Scalar exponent = *constant_value(operands[1]);
    if (exponent.real() == 2 && is_integer(exponent.dtype())) return elementwise("square", {base});

    const DType dtype = result_dtype(operands);
    if (!is_inexact(dtype)) return std::nullopt;
    if (exponent.real() == 2) return elementwise("square", {cast(base, dtype)});
    if (exponent.real() == 0.5) return elementwise("sqrt", {cast(base, dtype)});
    if (exponent.real() == -1) return elementwise("reciprocal", {cast(base, dtype)});
    if (exponent.real() == 1) return cast(base, dtype);
    return std::nullopt;
}

Expr base_gradient(const Backward& at) {
    const Expr slope = at.y() * elementwise("pow", {at.x(), at.y() - number(1.0)});
    return gated(at.y(), at.grad * slope);
}

Expr exponent_gradient(const Backward& at) {
    const Expr is_flat =
        elementwise("eq", {at.x(), number(0.0)}) * elementwise("gte", {at.y(), number(0.0)});
    return where(is_flat, number(0.0), at.grad * at.result * elementwise("log", {at.x()}));
}

Expr root_gradient(const Backward& at) { return at.grad / (at.result + at.result); }

std::optional<Expr> real_conjugate(const Operands& operands) {
    if (is_complex(operands[0].dtype())) return std::nullopt;
    return cast(operands[0], typing::numeric(operands).result);
}

std::optional<Expr> real_angle(const Operands& operands) {
    if (is_complex(operands[0].dtype())) return std::nullopt;
    return elementwise("atan2", {number(Scalar::integer(0)), operands[0]});
}

Expr times_i(const Expr& x) { return x * number(Scalar::complex(0, 1)); }

}  // namespace

const ElementwiseTable& arithmetic_ops() {
    using enum ElementwiseNode::Unfilled;
    using enum ElementwiseOp::Offer;
    static const ElementwiseTable table{
        {
            .name = "add",
            .signature = "x, y|other",
            .summary = "x + y.",
            .typing = typing::promoted,
            .gradients = {same_gradient, same_gradient},
        },
        {
            .name = "sub",
            .aliases = {"subtract"},
            .signature = "x, y|other",
            .summary = "x - y.",
            .typing = typing::promoted,
            .gradients = {same_gradient, [](const Backward& at) { return -at.grad; }},
        },
        {
            .name = "mul",
            .aliases = {"multiply"},
            .signature = "x, y|other",
            .summary = "x * y.",
            .typing = typing::promoted,
            .gradients = {[](const Backward& at) { return at.grad * at.y(); },
                          [](const Backward& at) { return at.grad * at.x(); }},
            .unfilled = zero_in_any,
        },
        {
            .name = "div",
            .aliases = {"divide", "true_divide"},
            .signature = "x, y|other",
            .summary = "x / y; integers give float64.",
            .typing = typing::quotient,
            .gradients = {[](const Backward& at) { return at.grad / at.y(); },
                          [](const Backward& at) { return -(at.grad * at.result) / at.y(); }},
            .cost = 2,
            .unfilled = zero_in_first,
        },
        {
            .name = "floor_divide",
            .signature = "x, y|other",
            .summary = "x // y: the quotient, rounded down.",
            .typing = typing::numeric,
            .gradients = {zero_gradient, zero_gradient},
            .cost = transcendental_cost,
        },
        {
            .name = "mod",
            .aliases = {"remainder"},
            .signature = "x, y|other",
            .summary = "x % y: the remainder, with the sign of y.",
            .typing = typing::numeric,
            .gradients = {same_gradient,
                          [](const Backward& at) {
                              return -at.grad * elementwise("floor_divide", at.operands);
                          }},
            .cost = transcendental_cost,
        },
        {
            .name = "pow",
            .signature = "x, y",
            .typing = typing::numeric,
            .shortcut = simple_power,
            .gradients = {base_gradient, exponent_gradient},
            .cost = transcendental_cost,
            .offer = internal,
        },
        {
            .name = "negative",
            .aliases = {"neg"},
            .summary = "-x.",
            .typing = typing::promoted,
            .gradients = {[](const Backward& at) { return -at.grad; }},
        },
        {
            .name = "positive",
            .summary = "+x.",
            .typing = typing::promoted,
            .shortcut = unchanged_if<is_not_bool>,
            .gradients = {same_gradient},
        },
        {
            .name = "square",
            .summary = "x * x.",
            .typing = typing::numeric,
            .gradients = {[](const Backward& at) { return at.grad * (at.x() + at.x()); }},
        },
        {
            .name = "sqrt",
            .summary = "The square root.",
            .typing = typing::inexact,
            .gradients = {root_gradient},
            .cost = division_cost,
        },
        {
            // The square root in a norm or a deviation, whose gradient is zero where it is.
            .name = "root_of_squares",
            .typing = typing::inexact,
            .kernel = "sqrt",
            .gradients = {[](const Backward& at) { return gated(at.result, root_gradient(at)); }},
            .cost = division_cost,
            .offer = internal,
        },
        {
            .name = "reciprocal",
            .summary = "1 / x, in the dtype of x.",
            .typing = typing::numeric,
            .gradients = {[](const Backward& at) { return -at.grad * at.result * at.result; }},
            .cost = 2,
        },
        {
            .name = "real",
            .summary = "The real part.",
            .typing = typing::real_part,
            .shortcut = unchanged_if<is_real>,
            .gradients = {[](const Backward& at) { return cast(at.grad, at.x().dtype()); }},
            .offer = property,
        },
        {
            .name = "imag",
            .summary = "The imaginary part.",
            .typing = typing::real_part,
            .gradients = {[](const Backward& at) {
                return cast(times_i(at.grad), at.x().dtype());
            }},
            .offer = property,
        },
        {
            .name = "conj",
            .aliases = {"conjugate"},
            .summary = "The complex conjugate.",
            .typing = typing::numeric,
            .shortcut = real_conjugate,
            .gradients = {[](const Backward& at) { return elementwise("conj", {at.grad}); }},
        },
        {
            // Joins two parts of one dtype. Multiplying by 1j would turn an infinity into NaN.
            .name = "complex",
            .signature = "real, imag",
            .typing = typing::from_parts,
            .gradients = {[](const Backward& at) { return elementwise("real", {at.grad}); },
                          [](const Backward& at) { return -elementwise("imag", {at.grad}); }},
            .offer = internal,
        },
        {
            .name = "angle",
            .typing = typing::real_part,
            .shortcut = real_angle,
            .gradients = {[](const Backward& at) {
                return gated(at.x(), times_i(at.grad) / elementwise("conj", {at.x()}));
            }},
            .cost = transcendental_cost,
            .offer = internal,
        },
    };
    return table;
}

}  // namespace eindb
