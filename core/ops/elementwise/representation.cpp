// Functions of how a number is represented: its sign, exponent, neighbours and bits.

#include "core/base/error.h"
#include "core/ops/elementwise/tables.h"

namespace eindb {
namespace {

std::optional<Expr> sign_of_integer(const Operands& operands) {
    if (is_inexact(operands[0].dtype())) return std::nullopt;
    return op::lt(operands[0], number(Scalar::integer(0)));
}

Expr copysign_gradient(const Backward& at) {
    return at.grad * op::sign(at.x()) * op::sign(at.result);
}

/// The exponent has no say in the dtype.
Typing scaled_typing(const Operands& operands) {
    if (is_inexact(operands[1].dtype())) {
        fail(ErrorCode::type_error, "the exponent must be an integer, not {}",
             to_string(operands[1].dtype()));
    }
    const DType dtype = typing::inexact({operands[0]}).result;
    return {{dtype, compute_dtype(dtype)}, dtype};
}

Expr times_power_of_two(const Expr& x, const Expr& exponent) {
    return op::ldexp(x, cast(op::clip(exponent, number(-1e4), number(1e4)), DType::int32));
}

}  // namespace

namespace op {

constexpr ElementwiseOp signbit{
    .name = "signbit",
    .summary = "Whether the sign is minus, as that of -0.0 is.",
    .typing = typing::test,
    .special_case = sign_of_integer,
};

constexpr ElementwiseOp copysign{
    .name = "copysign",
    .signature = "x, y|other",
    .summary = "The magnitude of x with the sign of y.",
    .typing = typing::inexact,
    .gradients = {copysign_gradient, zero_gradient},
};

constexpr ElementwiseOp nextafter{
    .name = "nextafter",
    .signature = "x, y|other",
    .summary = "The next float after x in the direction of y.",
    .typing = typing::inexact,
    .cost = division_cost,
};

constexpr ElementwiseOp spacing{
    .name = "spacing",
    .summary = "The distance from x to the next float.",
    .typing = typing::inexact,
    .cost = division_cost,
};

constexpr ElementwiseOp ldexp{
    .name = "ldexp",
    .signature = "x, exponent",
    .summary = "x * 2 ** exponent, for an integer exponent.",
    .typing = scaled_typing,
    .gradients = {[](const Backward& at) { return times_power_of_two(at.grad, at.y()); }},
    .cost = transcendental_cost,
};

constexpr ElementwiseOp mantissa{
    .name = "mantissa",
    .typing = typing::inexact,
    .gradients = {[](const Backward& at) {
        return times_power_of_two(at.grad, -op::exponent(at.x()));
    }},
    .cost = division_cost,
    .offer = ElementwiseOp::Offer::internal,
};

constexpr ElementwiseOp exponent{
    .name = "exponent",
    .typing = typing::inexact,
    .cost = division_cost,
    .offer = ElementwiseOp::Offer::internal,
};

constexpr ElementwiseOp bitwise_count{
    .name = "bitwise_count",
    .typing = typing::numeric,
    .offer = ElementwiseOp::Offer::internal,
};

}  // namespace op

ElementwiseTable representation_ops() {
    static constexpr std::array table{&op::signbit, &op::copysign, &op::nextafter, &op::spacing,
                                      &op::ldexp};
    return table;
}

}  // namespace eindb
