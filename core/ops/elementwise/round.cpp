#include "core/ops/elementwise/round.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/ops/elementwise.h"
#include "core/ops/elementwise/float_limits.h"

namespace eindb {
namespace {

Expr flat(const Backward& at) { return full(at.result.shape(), Scalar::zero(at.result.dtype())); }

/// As `where`, for choosing between two values of a function that is flat.
constexpr ElementwiseOp flat_where{
    .name = "where",
    .signature = "condition, then, or_else",
    .typing = typing::choice,
    .gradients = {nullptr, flat, flat},
    .offer = ElementwiseOp::Offer::internal,
};

/// Scales, rounds and scales back, as NumPy does. `scale` fits the dtype of `x`.
Expr round_by_scaling(const Expr& x, bool upward, double scale, double further_scale) {
    const ElementwiseOp& forth = upward ? op::mul : op::div;
    const ElementwiseOp& back = upward ? op::div : op::mul;
    Expr scaled = forth(x, number(scale));
    if (further_scale != 1) scaled = forth(scaled, number(further_scale));
    Expr rounded = op::rint(scaled);
    if (further_scale != 1) rounded = back(rounded, number(further_scale));
    // A value whose last bit is worth more than the step is already the nearest to its rounding.
    const Expr is_coarse =
        op::gte(op::abs(scaled), number(std::ldexp(1, significand_bits(x.dtype()))));
    return flat_where(is_coarse, x, back(rounded, number(scale)));
}

Expr round_float(const Expr& x, Index decimals) {
    // Past 400 places nothing changes any more, but that is more than one double can scale by.
    const double places = std::min(std::abs(static_cast<double>(decimals)), 400.0);
    const double first_places = std::min(places, 308.0);
    const double scale = std::pow(10.0, first_places);
    const DType working = scale <= largest_finite(x.dtype()) ? x.dtype() : DType::float64;
    return cast(round_by_scaling(cast(x, working), decimals > 0, scale,
                                 std::pow(10.0, places - first_places)),
                x.dtype());
}

/// For 64-bit integers, which a double cannot hold. `decimals` is negative.
Expr round_integer(const Expr& x, Index decimals) {
    const auto whole = [](std::uint64_t value) { return number(Scalar::unsigned_integer(value)); };
    if (decimals < -std::numeric_limits<std::uint64_t>::digits10) {
        return x * number(Scalar::integer(0));
    }
    std::uint64_t step = 1;
    for (Index place = decimals; place < 0; ++place) step *= 10;
    const Expr magnitude = cast(op::abs(x), DType::uint64);
    const Expr steps = op::floor_divide(magnitude, whole(step));
    const Expr rest = magnitude - steps * whole(step);
    const Expr goes_up = op::gt(rest + op::bitwise_and(steps, whole(1)), whole(step / 2));
    return cast((steps + goes_up) * whole(step), x.dtype()) * op::sign(x);
}

}  // namespace

Expr round_to_decimals(const Expr& x, Index decimals) {
    require_numeric(x.dtype());
    const DType dtype = x.dtype();
    if (is_integer(dtype)) {
        if (decimals >= 0) return cast(x, dtype);
        if (item_size(dtype) == 8) return round_integer(cast(x, dtype), decimals);
        return cast(round_float(cast(x, DType::float64), decimals), dtype);
    }
    if (decimals == 0) return op::rint(x);
    if (is_complex(dtype)) {
        return op::complex(round_float(op::real(x), decimals), round_float(op::imag(x), decimals));
    }
    return round_float(is_float(dtype) ? x : cast(x, DType::float64), decimals);
}

}  // namespace eindb
