// Special functions, and the activations that are made of them. Integers give float64, as in SciPy.

#include "core/ops/elementwise/special.h"

#include <numbers>

#include "core/base/error.h"
#include "core/ops/elementwise/tables.h"

namespace eindb {
namespace {

constexpr ElementwiseOp special(std::string_view name, std::string_view summary,
                                GradientRule gradient) {
    using enum ElementwiseOp::Offer;
    return {.name = name,
            .summary = summary,
            .typing = typing::quotient,
            .gradients = {gradient},
            .cost = 2 * transcendental_cost,
            .offer = summary.empty() ? internal : function};
}

Expr erf_gradient(const Backward& at) {
    return at.grad * number(2 * std::numbers::inv_sqrtpi) * op::exp(-op::square(at.x()));
}

Expr no_second_derivative(const Backward& /*at*/) {
    fail(ErrorCode::type_error, "gammaln and i0 have no second derivative");
}

/// `x` times a `gate` of it, rounded only once.
template <class Gate>
Expr self_gated(const Expr& x, const Gate& gate) {
    const DType dtype = typing::quotient({x}).result;
    if (is_complex(dtype)) fail(ErrorCode::type_error, "it is not defined for complex values");
    const Expr wide = cast(x, compute_dtype(dtype));
    return cast(wide * gate(wide), dtype);
}

}  // namespace

namespace op {

constexpr ElementwiseOp erf = special("erf", "The error function.", erf_gradient);

constexpr ElementwiseOp erfc = special("erfc", "1 - erf(x), accurate for large x.",
                                       [](const Backward& at) { return -erf_gradient(at); });

constexpr ElementwiseOp digamma = special("digamma", "", no_second_derivative);

constexpr ElementwiseOp gammaln =
    special("gammaln", "The logarithm of the magnitude of the gamma function.",
            [](const Backward& at) { return at.grad * op::digamma(at.x()); });

constexpr ElementwiseOp i1 = special("i1", "", no_second_derivative);

constexpr ElementwiseOp i0 =
    special("i0", "The modified Bessel function of the first kind and order 0.",
            [](const Backward& at) { return at.grad * op::i1(at.x()); });

}  // namespace op

ElementwiseTable special_ops() {
    static constexpr std::array table{&op::erf, &op::erfc, &op::gammaln, &op::i0};
    return table;
}

Expr gelu(const Expr& x) {
    return self_gated(x, [](const Expr& wide) {
        return number(0.5) + number(0.5) * op::erf(wide * number(std::numbers::sqrt2 / 2));
    });
}

Expr gelu_by_tanh(const Expr& x) {
    // (1 + tanh(t)) / 2 is the sigmoid of 2 t.
    return self_gated(x, [](const Expr& wide) {
        const Expr cubic = wide + number(0.044715) * wide * op::square(wide);
        return op::sigmoid(number(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi) * cubic);
    });
}

Expr silu(const Expr& x) { return self_gated(x, op::sigmoid); }

}  // namespace eindb
