#include "core/ops/elementwise/tables.h"

namespace eindb {
namespace {

bool is_not_bool(DType dtype) { return dtype != DType::boolean; }
bool is_real(DType dtype) { return !is_complex(dtype); }

/// The powers that NumPy too computes otherwise, and so exactly.
std::optional<Expr> simple_power(const Operands& operands) {
    const Expr& base = operands[0];
    if (!operands[1].is_weak() || is_complex(operands[1].dtype())) return std::nullopt;
    const Scalar exponent = *constant_value(operands[1]);
    if (exponent.real() == 2 && is_integer(exponent.dtype())) return op::square(base);

    const DType dtype = result_dtype(operands);
    if (!is_inexact(dtype)) return std::nullopt;
    if (exponent.real() == 2) return op::square(cast(base, dtype));
    if (exponent.real() == 0.5) return op::sqrt(cast(base, dtype));
    if (exponent.real() == -1) return op::reciprocal(cast(base, dtype));
    if (exponent.real() == 1) return cast(base, dtype);
    return std::nullopt;
}

Expr base_gradient(const Backward& at) {
    const Expr power = op::pow(at.x(), at.y() - number(1.0));
    // A small exponent may bring an overflowed power back into range, if it multiplies first.
    const Expr overflows = op::isinf(power) * op::isfinite(at.result) * op::ne(at.x(), number(0.0));
    const Expr slope =
        at.y() * where(overflows, at.result, power) / where(overflows, at.x(), number(1.0));
    const Expr has_vanished = op::isinf(at.y()) * op::logical_not(power);
    return where(op::logical_not(at.y()) + has_vanished, number(0.0), at.grad * slope);
}

Expr exponent_gradient(const Backward& at) {
    const Expr is_flat = op::eq(at.x(), number(0.0)) * op::gte(at.y(), number(0.0));
    const Expr has_vanished = op::isinf(at.x()) * op::logical_not(at.result);
    return where(is_flat + has_vanished, number(0.0), at.grad * at.result * op::log(at.x()));
}

std::optional<Expr> real_conjugate(const Operands& operands) {
    if (is_complex(operands[0].dtype())) return std::nullopt;
    return cast(operands[0], typing::numeric(operands).result);
}

std::optional<Expr> real_angle(const Operands& operands) {
    if (is_complex(operands[0].dtype())) return std::nullopt;
    return op::atan2(number(Scalar::integer(0)), operands[0]);
}

Expr times_i(const Expr& x) { return x * number(Scalar::complex(0, 1)); }

}  // namespace

namespace op {

using Offer = ElementwiseOp::Offer;

constexpr ElementwiseOp add{
    .name = "add",
    .signature = "x, y|other",
    .summary = "x + y.",
    .typing = typing::promoted,
    .gradients = {same_gradient, same_gradient},
};

constexpr ElementwiseOp sub{
    .name = "sub",
    .aliases = {"subtract"},
    .signature = "x, y|other",
    .summary = "x - y.",
    .typing = typing::promoted,
    .gradients = {same_gradient, [](const Backward& at) { return -at.grad; }},
};

constexpr ElementwiseOp mul{
    .name = "mul",
    .aliases = {"multiply"},
    .signature = "x, y|other",
    .summary = "x * y.",
    .typing = typing::promoted,
    .gradients = {[](const Backward& at) { return at.grad * at.y(); },
                  [](const Backward& at) { return at.grad * at.x(); }},
    .unfilled = Unfilled::zero_in_any,
};

constexpr ElementwiseOp div{
    .name = "div",
    .aliases = {"divide", "true_divide"},
    .signature = "x, y|other",
    .summary = "x / y; integers give float64.",
    .typing = typing::quotient,
    .gradients = {[](const Backward& at) { return at.grad / at.y(); },
                  [](const Backward& at) { return -(at.grad * at.result) / at.y(); }},
    .cost = 2,
    .unfilled = Unfilled::zero_in_first,
};

constexpr ElementwiseOp floor_divide{
    .name = "floor_divide",
    .signature = "x, y|other",
    .summary = "x // y: the quotient, rounded down.",
    .typing = typing::numeric,
    .gradients = {zero_gradient, zero_gradient},
    .cost = transcendental_cost,
};

constexpr ElementwiseOp fmod{
    .name = "fmod",
    .signature = "x, y|other",
    .summary = "The remainder of x / y, with the sign of x.",
    .typing = typing::numeric,
    .gradients = {same_gradient,
                  [](const Backward& at) {
                      return at.grad * op::rint((at.result - at.x()) / at.y());
                  }},
    .cost = transcendental_cost,
};

constexpr ElementwiseOp gcd{
    .name = "gcd",
    .signature = "x, y|other",
    .summary = "The greatest common divisor of integers.",
    .typing = typing::promoted,
    .cost = transcendental_cost,
};

constexpr ElementwiseOp lcm{
    .name = "lcm",
    .signature = "x, y|other",
    .summary = "The least common multiple of integers.",
    .typing = typing::promoted,
    .cost = transcendental_cost,
};

constexpr ElementwiseOp mod{
    .name = "mod",
    .aliases = {"remainder"},
    .signature = "x, y|other",
    .summary = "x % y: the remainder, with the sign of y.",
    .typing = typing::numeric,
    .gradients = {same_gradient,
                  [](const Backward& at) {
                      return -at.grad * op::floor_divide.apply(at.operands);
                  }},
    .cost = transcendental_cost,
};

constexpr ElementwiseOp pow{
    .name = "pow",
    .signature = "x, y",
    .typing = typing::numeric,
    .special_case = simple_power,
    .gradients = {base_gradient, exponent_gradient},
    .cost = transcendental_cost,
    .offer = Offer::internal,
};

constexpr ElementwiseOp negative{
    .name = "negative",
    .aliases = {"neg"},
    .summary = "-x.",
    .typing = typing::promoted,
    .gradients = {[](const Backward& at) { return -at.grad; }},
};

constexpr ElementwiseOp positive{
    .name = "positive",
    .summary = "+x.",
    .typing = typing::promoted,
    .special_case = unchanged_if<is_not_bool>,
    .gradients = {same_gradient},
};

constexpr ElementwiseOp square{
    .name = "square",
    .summary = "x * x.",
    .typing = typing::numeric,
    .gradients = {[](const Backward& at) { return at.grad * (at.x() + at.x()); }},
};

constexpr ElementwiseOp sqrt{
    .name = "sqrt",
    .summary = "The square root.",
    .typing = typing::inexact,
    .gradients = {[](const Backward& at) { return at.grad / (at.result + at.result); }},
    .cost = division_cost,
};

constexpr ElementwiseOp reciprocal{
    .name = "reciprocal",
    .summary = "1 / x, in the dtype of x.",
    .typing = typing::numeric,
    .gradients = {[](const Backward& at) { return -at.grad * at.result * at.result; }},
    .cost = 2,
};

constexpr ElementwiseOp real{
    .name = "real",
    .summary = "The real part.",
    .typing = typing::real_part,
    .special_case = unchanged_if<is_real>,
    .gradients = {[](const Backward& at) { return cast(at.grad, at.x().dtype()); }},
    .offer = Offer::property,
};

constexpr ElementwiseOp imag{
    .name = "imag",
    .summary = "The imaginary part.",
    .typing = typing::real_part,
    .gradients = {[](const Backward& at) { return cast(times_i(at.grad), at.x().dtype()); }},
    .offer = Offer::property,
};

constexpr ElementwiseOp conj{
    .name = "conj",
    .aliases = {"conjugate"},
    .summary = "The complex conjugate.",
    .typing = typing::numeric,
    .special_case = real_conjugate,
    .gradients = {[](const Backward& at) { return op::conj(at.grad); }},
};

/// Joins two parts of one dtype. Multiplying by 1j would turn an infinity into NaN.
constexpr ElementwiseOp complex{
    .name = "complex",
    .signature = "real, imag",
    .typing = typing::from_parts,
    .gradients = {[](const Backward& at) { return op::real(at.grad); },
                  [](const Backward& at) { return -op::imag(at.grad); }},
    .offer = Offer::internal,
};

constexpr ElementwiseOp angle{
    .name = "angle",
    .typing = typing::real_part,
    .special_case = real_angle,
    .gradients = {[](const Backward& at) {
        return gated(at.x(), times_i(at.grad) / op::conj(at.x()));
    }},
    .cost = transcendental_cost,
    .offer = Offer::internal,
};

}  // namespace op

ElementwiseTable arithmetic_ops() {
    static constexpr std::array table{&op::add,          &op::sub,  &op::mul,        &op::div,
                                      &op::floor_divide, &op::mod,  &op::fmod,       &op::gcd,
                                      &op::lcm,          &op::pow,  &op::negative,   &op::positive,
                                      &op::square,       &op::sqrt, &op::reciprocal, &op::real,
                                      &op::imag,         &op::conj, &op::complex,    &op::angle};
    return table;
}

}  // namespace eindb
