#include <numbers>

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

/// `part` over the squared distance of (x, y) from the origin.
Expr over_squared_radius(const Backward& at, const Expr& part) {
    const Expr squared = at.x() * at.x() + at.y() * at.y();
    return gated(squared, at.grad * part / squared);
}

}  // namespace

namespace op {

using At = const Backward&;
using std::numbers::ln10, std::numbers::ln2;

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
                                       [](At at) { return at.grad * one_plus(at.result); });

constexpr ElementwiseOp log =
    internal_only(smooth("log", {}, "", [](At at) { return at.grad / at.x(); }));

constexpr ElementwiseOp log1p = smooth("log1p", {}, "log(1 + x), accurate for small x.",
                                       [](At at) { return at.grad / one_plus(at.x()); });

constexpr ElementwiseOp log2 = smooth("log2", {}, "The logarithm to base 2.",
                                      [](At at) { return at.grad / (at.x() * number(ln2)); });

constexpr ElementwiseOp log10 = smooth("log10", {}, "The logarithm to base 10.",
                                       [](At at) { return at.grad / (at.x() * number(ln10)); });

constexpr ElementwiseOp logaddexp = smooth(
    "logaddexp", {}, "log(exp(x) + exp(y)), without overflow.",
    [](At at) { return at.grad * op::sigmoid(at.x() - at.y()); },
    [](At at) { return at.grad * op::sigmoid(at.y() - at.x()); });

constexpr ElementwiseOp sigmoid =
    smooth("sigmoid", {}, "1 / (1 + exp(-x)), without overflow.",
           [](At at) { return at.grad * at.result * one_minus(at.result); });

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

constexpr ElementwiseOp atan = smooth("atan", {"arctan"}, "The inverse tangent.",
                                      [](At at) { return at.grad / one_plus(at.x() * at.x()); });

constexpr ElementwiseOp atan2 = smooth(
    "atan2", {"arctan2"}, "The inverse tangent of x / y, in the quadrant of their signs.",
    [](At at) { return over_squared_radius(at, at.y()); },
    [](At at) { return over_squared_radius(at, -at.x()); });

constexpr ElementwiseOp hypot = smooth(
    "hypot", {}, "sqrt(x ** 2 + y ** 2), without overflow.",
    [](At at) { return at.grad * at.x() / at.result; },
    [](At at) { return at.grad * at.y() / at.result; });

constexpr ElementwiseOp sinh =
    smooth("sinh", {}, "The hyperbolic sine.", [](At at) { return at.grad * op::cosh(at.x()); });

constexpr ElementwiseOp cosh =
    smooth("cosh", {}, "The hyperbolic cosine.", [](At at) { return at.grad * op::sinh(at.x()); });

constexpr ElementwiseOp tanh = smooth("tanh", {}, "The hyperbolic tangent.", [](At at) {
    return at.grad * one_minus(at.result * at.result);
});

constexpr ElementwiseOp asinh =
    smooth("asinh", {"arcsinh"}, "The inverse hyperbolic sine.",
           [](At at) { return at.grad / op::sqrt(one_plus(at.x() * at.x())); });

constexpr ElementwiseOp acosh =
    smooth("acosh", {"arccosh"}, "The inverse hyperbolic cosine.", acosh_gradient);

constexpr ElementwiseOp atanh =
    smooth("atanh", {"arctanh"}, "The inverse hyperbolic tangent.",
           [](At at) { return at.grad / (one_minus(at.x()) * one_plus(at.x())); });

}  // namespace op

ElementwiseTable transcendental_ops() {
    static constexpr std::array table{
        &op::exp,   &op::exp_of_entries, &op::expm1,   &op::log,      &op::log1p, &op::log2,
        &op::log10, &op::logaddexp,      &op::sigmoid, &op::softplus, &op::sin,   &op::cos,
        &op::tan,   &op::asin,           &op::acos,    &op::atan,     &op::atan2, &op::hypot,
        &op::sinh,  &op::cosh,           &op::tanh,    &op::asinh,    &op::acosh, &op::atanh};
    return table;
}

}  // namespace eindb
