#include <numbers>

#include "core/ops/elementwise/scaling.h"
#include "core/ops/elementwise/tables.h"

namespace eindb {
namespace {

/// What the entries here have in common: an inexact result, and their cost.
constexpr ElementwiseOp smooth(std::string_view name, std::array<std::string_view, 2> aliases,
                               std::string_view summary, GradientRule for_x) {
    return {.name = name,
            .aliases = aliases,
            .summary = summary,
            .typing = typing::inexact,
            .gradients = {for_x},
            .cost = transcendental_cost};
}

constexpr ElementwiseOp smooth(std::string_view name, std::array<std::string_view, 2> aliases,
                               std::string_view summary, GradientRule for_x, GradientRule for_y) {
    ElementwiseOp binary = smooth(name, aliases, summary, for_x);
    binary.signature = "x, y|other";
    binary.gradients[1] = for_y;
    return binary;
}

constexpr ElementwiseOp internal_only(ElementwiseOp op) {
    op.offer = ElementwiseOp::Offer::internal;
    return op;
}

Expr one_plus(const Expr& x) { return number(1.0) + x; }
Expr one_minus(const Expr& x) { return number(1.0) - x; }

Expr asin_gradient(const Backward& at) {
    return at.grad / op::sqrt(one_minus(at.x()) * one_plus(at.x()));
}

Expr acosh_gradient(const Backward& at) {
    return at.grad / (op::sqrt(at.x() - number(1.0)) * op::sqrt(one_plus(at.x())));
}

/// `x` or `-x`, whichever has no negative real part.
Expr rightward(const Expr& x) { return where(op::lt(op::real(x), number(0.0)), -x, x); }

/// The slope of the sigmoid. Its own value rounds to 1 long before this underflows.
Expr sigmoid_slope(const Expr& x) {
    const Expr decay = op::exp(-rightward(x));
    return decay / op::square(one_plus(decay));
}

/// Within this factor of 1, a square is safe in every dtype. Beyond it, adding 1 changes no square.
constexpr double moderate = 0x1p30;

/// `1 + x * x` as `unit * unit * rest`, where no part overflows.
struct OnePlusSquare {
    explicit OnePlusSquare(const Expr& x)
        : is_large(op::gt(op::abs(x), number(moderate))),
          unit(where(is_large, rightward(x), number(1.0))),
          rest(one_plus(op::square(where(is_large, number(0.0), x)))) {}

    Expr is_large;
    Expr unit;
    Expr rest;
};

Expr atan_gradient(const Backward& at) {
    const OnePlusSquare divisor(at.x());
    return at.grad / divisor.unit / (divisor.unit * divisor.rest);
}

Expr asinh_gradient(const Backward& at) {
    const OnePlusSquare divisor(at.x());
    return at.grad / (divisor.unit * op::sqrt(divisor.rest));
}

/// Two operands as a point, in a unit in which its squared distance from the origin is safe.
struct PlanePoint {
    explicit PlanePoint(const Backward& at)
        : unit(unit_if_extreme(op::maximum(op::abs(at.x()), op::abs(at.y())), moderate)),
          x(measured(at.x())),
          y(measured(at.y())),
          squared_radius(x * x + y * y) {}

    Expr measured(const Expr& part) const {
        return where(op::isinf(part), op::sign(part), part / unit);
    }

    Expr unit;
    Expr x;
    Expr y;
    Expr squared_radius;
};

template <bool for_x>
Expr atan2_gradient(const Backward& at) {
    const PlanePoint point(at);
    const Expr across = for_x ? point.y : -point.x;
    return gated(point.squared_radius, at.grad * across / point.squared_radius / point.unit);
}

template <bool for_x>
Expr hypot_gradient(const Backward& at) {
    const PlanePoint point(at);
    const Expr cosine = (for_x ? point.x : point.y) / op::sqrt(point.squared_radius);
    return gated(point.squared_radius, at.grad * cosine);
}

/// The share of `exp(a)` in `exp(a) + exp(b)`. Equal infinities have no difference.
Expr share_of_exponential(const Expr& a, const Expr& b) {
    return op::sigmoid(where(op::isinf(a) * op::eq(a, b), number(0.0), a - b));
}

/// The same for powers of 2.
Expr share_of_power(const Expr& a, const Expr& b) {
    const Expr scale = number(std::numbers::ln2);
    return share_of_exponential(a * scale, b * scale);
}

}  // namespace

namespace op {

using At = const Backward&;
using std::numbers::log10e, std::numbers::log2e;

constexpr ElementwiseOp exp =
    smooth("exp", {}, "e to the power of x.", [](At at) { return at.grad * at.result; });

/// The unfilled cells of a sparse operand stay zero.
constexpr ElementwiseOp exp_of_entries{
    .name = "exp_of_entries",
    .typing = typing::inexact,
    .kernel = "exp",
    .cost = transcendental_cost,
    .unfilled = Unfilled::zero_in_first,
    .offer = ElementwiseOp::Offer::internal,
};

constexpr ElementwiseOp expm1 = smooth("expm1", {}, "exp(x) - 1, accurate for small x.",
                                       [](At at) { return at.grad * op::exp(at.x()); });

constexpr ElementwiseOp log =
    internal_only(smooth("log", {}, "", [](At at) { return at.grad / at.x(); }));

constexpr ElementwiseOp log1p = smooth("log1p", {}, "log(1 + x), accurate for small x.",
                                       [](At at) { return at.grad / one_plus(at.x()); });

constexpr ElementwiseOp log2 = smooth("log2", {}, "The logarithm to base 2.",
                                      [](At at) { return at.grad * number(log2e) / at.x(); });

constexpr ElementwiseOp log10 = smooth("log10", {}, "The logarithm to base 10.",
                                       [](At at) { return at.grad * number(log10e) / at.x(); });

constexpr ElementwiseOp logaddexp = smooth(
    "logaddexp", {}, "log(exp(x) + exp(y)), without overflow.",
    [](At at) { return at.grad * share_of_exponential(at.x(), at.y()); },
    [](At at) { return at.grad * share_of_exponential(at.y(), at.x()); });

constexpr ElementwiseOp logaddexp2 = smooth(
    "logaddexp2", {}, "log2(2 ** x + 2 ** y), without overflow.",
    [](At at) { return at.grad * share_of_power(at.x(), at.y()); },
    [](At at) { return at.grad * share_of_power(at.y(), at.x()); });

constexpr ElementwiseOp cbrt = smooth("cbrt", {}, "The real cube root.", [](At at) {
    return at.grad / (number(3.0) * op::square(at.result));
});

constexpr ElementwiseOp sigmoid = smooth("sigmoid", {}, "1 / (1 + exp(-x)), without overflow.",
                                         [](At at) { return at.grad * sigmoid_slope(at.x()); });

constexpr ElementwiseOp softplus = smooth("softplus", {}, "log(1 + exp(x)), without overflow.",
                                          [](At at) { return at.grad * op::sigmoid(at.x()); });

constexpr ElementwiseOp sin = smooth("sin", {}, "The sine of an angle in radians.",
                                     [](At at) { return at.grad * op::cos(at.x()); });

constexpr ElementwiseOp cos = smooth("cos", {}, "The cosine of an angle in radians.",
                                     [](At at) { return -at.grad * op::sin(at.x()); });

constexpr ElementwiseOp tan = smooth("tan", {}, "The tangent of an angle in radians.", [](At at) {
    return at.grad * one_plus(at.result * at.result);
});

constexpr ElementwiseOp asin = smooth("asin", {"arcsin"}, "The inverse sine.", asin_gradient);

constexpr ElementwiseOp acos =
    smooth("acos", {"arccos"}, "The inverse cosine.", [](At at) { return -asin_gradient(at); });

constexpr ElementwiseOp atan = smooth("atan", {"arctan"}, "The inverse tangent.", atan_gradient);

constexpr ElementwiseOp atan2 =
    smooth("atan2", {"arctan2"}, "The inverse tangent of x / y, in the quadrant of their signs.",
           atan2_gradient<true>, atan2_gradient<false>);

constexpr ElementwiseOp hypot = smooth("hypot", {}, "sqrt(x ** 2 + y ** 2), without overflow.",
                                       hypot_gradient<true>, hypot_gradient<false>);

constexpr ElementwiseOp sinh =
    smooth("sinh", {}, "The hyperbolic sine.", [](At at) { return at.grad * op::cosh(at.x()); });

constexpr ElementwiseOp cosh =
    smooth("cosh", {}, "The hyperbolic cosine.", [](At at) { return at.grad * op::sinh(at.x()); });

constexpr ElementwiseOp tanh = smooth("tanh", {}, "The hyperbolic tangent.", [](At at) {
    return at.grad * (number(4.0) * sigmoid_slope(at.x() + at.x()));
});

constexpr ElementwiseOp asinh =
    smooth("asinh", {"arcsinh"}, "The inverse hyperbolic sine.", asinh_gradient);

constexpr ElementwiseOp acosh =
    smooth("acosh", {"arccosh"}, "The inverse hyperbolic cosine.", acosh_gradient);

constexpr ElementwiseOp atanh =
    smooth("atanh", {"arctanh"}, "The inverse hyperbolic tangent.",
           [](At at) { return at.grad / (one_minus(at.x()) * one_plus(at.x())); });

}  // namespace op

ElementwiseTable transcendental_ops() {
    static constexpr std::array table{
        &op::exp,     &op::exp_of_entries, &op::expm1,     &op::log,        &op::log1p,
        &op::log2,    &op::log10,          &op::logaddexp, &op::logaddexp2, &op::cbrt,
        &op::sigmoid, &op::softplus,       &op::sin,       &op::cos,        &op::tan,
        &op::asin,    &op::acos,           &op::atan,      &op::atan2,      &op::hypot,
        &op::sinh,    &op::cosh,           &op::tanh,      &op::asinh,      &op::acosh,
        &op::atanh};
    return table;
}

}  // namespace eindb
