#include <numbers>

#include "core/ops/elementwise/operation.h"

namespace eindb {
namespace {

/// What the entries here have in common: an inexact result, and their cost.
ElementwiseOp smooth(std::string_view name, std::vector<std::string> aliases,
                     std::string_view summary, std::vector<GradientRule> gradients) {
    return {.name = name,
            .aliases = std::move(aliases),
            .signature = gradients.size() == 1 ? "x" : "x, y|other",
            .summary = summary,
            .typing = typing::inexact,
            .gradients = std::move(gradients),
            .cost = transcendental_cost};
}

ElementwiseOp internal_only(ElementwiseOp op) {
    op.offer = ElementwiseOp::Offer::internal;
    return op;
}

Expr of(std::string_view function, const Expr& x) { return elementwise(function, {x}); }
Expr one_plus(const Expr& x) { return number(1.0) + x; }
Expr one_minus(const Expr& x) { return number(1.0) - x; }

Expr asin_gradient(const Backward& at) {
    return at.grad / of("sqrt", one_minus(at.x()) * one_plus(at.x()));
}

Expr acosh_gradient(const Backward& at) {
    return at.grad / (of("sqrt", at.x() - number(1.0)) * of("sqrt", one_plus(at.x())));
}

/// `part` over the squared distance of (x, y) from the origin.
Expr over_squared_radius(const Backward& at, const Expr& part) {
    const Expr squared = at.x() * at.x() + at.y() * at.y();
    return gated(squared, at.grad * part / squared);
}

}  // namespace

const ElementwiseTable& transcendental_ops() {
    using At = const Backward&;
    using std::numbers::ln10, std::numbers::ln2;
    static const ElementwiseTable table{
        smooth("exp", {}, "e to the power of x.", {[](At at) { return at.grad * at.result; }}),
        {
            // The unfilled cells of a sparse operand stay zero.
            .name = "exp_of_entries",
            .typing = typing::inexact,
            .kernel = "exp",
            .cost = transcendental_cost,
            .unfilled = ElementwiseNode::Unfilled::zero_in_first,
            .offer = ElementwiseOp::Offer::internal,
        },
        smooth("expm1", {}, "exp(x) - 1, accurate for small x.",
               {[](At at) { return at.grad * one_plus(at.result); }}),
        internal_only(smooth("log", {}, "", {[](At at) { return at.grad / at.x(); }})),
        smooth("log1p", {}, "log(1 + x), accurate for small x.",
               {[](At at) { return at.grad / one_plus(at.x()); }}),
        smooth("log2", {}, "The logarithm to base 2.",
               {[](At at) { return at.grad / (at.x() * number(ln2)); }}),
        smooth("log10", {}, "The logarithm to base 10.",
               {[](At at) { return at.grad / (at.x() * number(ln10)); }}),
        smooth("logaddexp", {}, "log(exp(x) + exp(y)), without overflow.",
               {[](At at) { return at.grad * of("sigmoid", at.x() - at.y()); },
                [](At at) { return at.grad * of("sigmoid", at.y() - at.x()); }}),
        smooth("sigmoid", {}, "1 / (1 + exp(-x)), without overflow.",
               {[](At at) { return at.grad * at.result * one_minus(at.result); }}),
        smooth("softplus", {}, "log(1 + exp(x)), without overflow.",
               {[](At at) { return at.grad * of("sigmoid", at.x()); }}),

        smooth("sin", {}, "The sine of an angle in radians.",
               {[](At at) { return at.grad * of("cos", at.x()); }}),
        smooth("cos", {}, "The cosine of an angle in radians.",
               {[](At at) { return -at.grad * of("sin", at.x()); }}),
        smooth("tan", {}, "The tangent of an angle in radians.",
               {[](At at) { return at.grad * one_plus(at.result * at.result); }}),
        smooth("asin", {"arcsin"}, "The inverse sine.", {asin_gradient}),
        smooth("acos", {"arccos"}, "The inverse cosine.",
               {[](At at) { return -asin_gradient(at); }}),
        smooth("atan", {"arctan"}, "The inverse tangent.",
               {[](At at) { return at.grad / one_plus(at.x() * at.x()); }}),
        smooth("atan2", {"arctan2"},
               "The inverse tangent of x / y, in the quadrant of their signs.",
               {[](At at) { return over_squared_radius(at, at.y()); },
                [](At at) { return over_squared_radius(at, -at.x()); }}),
        smooth("hypot", {}, "sqrt(x ** 2 + y ** 2), without overflow.",
               {[](At at) { return at.grad * at.x() / at.result; },
                [](At at) { return at.grad * at.y() / at.result; }}),

        smooth("sinh", {}, "The hyperbolic sine.",
               {[](At at) { return at.grad * of("cosh", at.x()); }}),
        smooth("cosh", {}, "The hyperbolic cosine.",
               {[](At at) { return at.grad * of("sinh", at.x()); }}),
        smooth("tanh", {}, "The hyperbolic tangent.",
               {[](At at) { return at.grad * one_minus(at.result * at.result); }}),
        smooth("asinh", {"arcsinh"}, "The inverse hyperbolic sine.",
               {[](At at) { return at.grad / of("sqrt", one_plus(at.x() * at.x())); }}),
        smooth("acosh", {"arccosh"}, "The inverse hyperbolic cosine.", {acosh_gradient}),
        smooth("atanh", {"arctanh"}, "The inverse hyperbolic tangent.",
               {[](At at) { return at.grad / (one_minus(at.x()) * one_plus(at.x())); }}),
    };
    return table;
}

}  // namespace eindb
