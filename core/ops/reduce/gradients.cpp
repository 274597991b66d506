#include "core/ops/reduce/gradients.h"

#include <cmath>

#include "core/ops/elementwise.h"
#include "core/ops/elementwise/float_limits.h"
#include "core/ops/elementwise/scaling.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

using Reduced = const ReductionBackward&;

/// A tensor of the result's shape, ready to broadcast against the operand.
Expr aligned(Reduced at, const Expr& values) { return expand_dims(values, at.axes); }

/// The whole product over each of `factors`, which are neither zero nor infinite.
Expr product_without_each(const Expr& factors, const Axes& axes) {
    const auto without_each = [&](const Expr& x) { return reduction::prod(x, axes, true) / x; };
    // Where the whole is out of range, the product of the square roots is still within it.
    const Expr whole = reduction::prod(factors, axes, true);
    const Expr is_normal =
        op::isfinite(whole) * op::gte(op::abs(whole), number(smallest_normal(whole.dtype())));
    const Expr rest = where(is_normal, number(1.0), factors);
    const Expr from_roots =
        without_each(op::sign(rest)) * op::square(without_each(op::sqrt(op::abs(rest))));
    return where(is_normal, whole / factors, from_roots);
}

Expr holds_for_another(const Expr& condition, const Axes& axes) {
    return op::ne(sum(condition, axes, true), condition);
}

/// The result, ready to divide by, and the gradient, which is zero where the result is.
Expr nonzero_result(Reduced at) { return aligned(at, where(at.result, at.result, number(1.0))); }
Expr grad_off_zero(Reduced at) { return aligned(at, where(at.result, at.grad, number(0.0))); }

Expr unless_missing(Reduced at, const Expr& values) {
    return where(op::isnan(at.x), number(0.0), values);
}

/// What the kernel divided by, having skipped the NaNs.
Expr divisor_of_present(Reduced at) {
    const Expr missing = sum(op::isnan(at.x), at.axes, true);
    return cast(number(at.divisor) - missing, real_dtype(at.x.dtype()));
}

/// How many standard deviations `x` lies from `mean`. A distance may overflow, but not its half.
Expr standard_scores(Reduced at, const Expr& x, const Expr& mean) {
    const Expr deviation = nonzero_result(at);
    const Expr factor = factor_where(op::gt(deviation, number(1.0)), 0.5, x.dtype());
    return (x * factor - mean * factor) / (deviation * factor);
}

/// `x` with its mean in place of NaN, which would spoil second derivatives.
Expr filled_with_mean(Reduced at, const Expr& mean) { return where(op::isnan(at.x), mean, at.x); }

}  // namespace

Expr spread_evenly(Reduced at) {
    const Expr share = at.divisor == 1 ? at.grad : at.grad / number(at.divisor);
    return broadcast_to(aligned(at, share), at.x.shape());
}

Expr spread_among_present(Reduced at) {
    return unless_missing(at, aligned(at, at.grad) / divisor_of_present(at));
}

Expr shared_among_ties(Reduced at) {
    const Expr is_tied = op::eq(at.x, aligned(at, at.result)) + op::isnan(at.x);
    const Expr ties = cast(sum(is_tied, at.axes), at.grad.dtype());
    return where(is_tied, aligned(at, at.grad / ties), number(0.0));
}

Expr product_of_others(Reduced at) {
    // No element can be divided out of a product that it has made zero or infinite.
    const Expr is_zero = op::logical_not(at.x);
    const Expr is_infinite = op::isinf(at.x);
    const Expr factors = where(is_zero, number(1.0), where(is_infinite, op::sign(at.x), at.x));
    const Expr infinities =
        factor_where(holds_for_another(is_infinite, at.axes), HUGE_VAL, at.x.dtype());
    const Expr others = where(holds_for_another(is_zero, at.axes), number(0.0),
                              product_without_each(factors, at.axes) * infinities);
    return aligned(at, at.grad) * op::conj(others);
}

Expr norm_gradient(Reduced at) { return at.x / nonzero_result(at) * grad_off_zero(at); }

Expr var_gradient(Reduced at) {
    const Expr deviations = at.x - reduction::mean(at.x, at.axes, true);
    return deviations * aligned(at, at.grad * number(2 / at.divisor));
}

Expr std_gradient(Reduced at) {
    const Expr scores = standard_scores(at, at.x, reduction::mean(at.x, at.axes, true));
    return scores * (grad_off_zero(at) / number(at.divisor));
}

Expr nanvar_gradient(Reduced at) {
    const Expr mean = reduction::nanmean(at.x, at.axes, true);
    const Expr weight = aligned(at, at.grad * number(2.0)) / divisor_of_present(at);
    return unless_missing(at, (filled_with_mean(at, mean) - mean) * weight);
}

Expr nanstd_gradient(Reduced at) {
    const Expr mean = reduction::nanmean(at.x, at.axes, true);
    const Expr scores = standard_scores(at, filled_with_mean(at, mean), mean);
    return unless_missing(at, scores * (grad_off_zero(at) / divisor_of_present(at)));
}

}  // namespace eindb
