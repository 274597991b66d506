#include "core/ops/reduce/statistics.h"

#include <cmath>
#include <limits>

#include "core/ops/computed_as.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/scaling.h"
#include "core/ops/grad.h"
#include "core/ops/times.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The dtype of a statistic of `x`.
DType inexact_dtype(const Expr& x) { return is_inexact(x.dtype()) ? x.dtype() : DType::float64; }

/// `x` in the dtype that its statistics are computed in, so that halves are rounded only once.
Expr widened(const Expr& x) { return cast(x, compute_dtype(inexact_dtype(x))); }

/// `reduce` of real numbers. Of complex ones, the `join` of what it gives for their two parts.
template <class Reduce>
Expr by_parts(const Expr& x, const ElementwiseOp& join, Reduce reduce) {
    if (!is_complex(x.dtype())) return reduce(x);
    const Expr of_real = reduce(op::real(x));
    const Expr of_imag = reduce(op::imag(x));
    // `hypot` would let an infinity hide a NaN.
    const Expr both = of_real + of_imag;
    return where(op::isnan(both), both, join(of_real, of_imag));
}

/// A unit for `magnitudes` in which their largest power is moderate. It cancels out of the norm, so
/// no gradient need flow through it.
Expr unit_for_powers(const Expr& magnitudes, const Axes& axes, double order) {
    const Expr leading = (order > 0 ? reduction::max : reduction::min)(magnitudes, axes, true);
    const Expr unit = unit_if_extreme(leading, std::exp2(30 / std::abs(order)));
    return detach(where(op::isinf(unit), number(1.0), unit));
}

Expr power_norm(const Expr& magnitudes, const Axes& axes, bool keepdims, double order) {
    const auto plain = [&](const Expr& x) {
        return op::pow(sum(op::pow(x, number(order)), axes, keepdims), number(1 / order));
    };
    // A power between these lies nearer to 1 than its base does.
    if (!(order > 1 || order <= -1) || reduced_count(magnitudes, axes) == 0)
        return plain(magnitudes);
    const Expr unit = unit_for_powers(magnitudes, axes, order);
    return plain(magnitudes / unit) * (keepdims ? unit : squeeze(unit, axes));
}

Expr wide_norm(const Expr& x, const Axes& axes, bool keepdims, double order) {
    if (order == 2) {
        return by_parts(x, op::hypot, [&](const Expr& part) {
            return reduction::real_norm(part, axes, keepdims);
        });
    }
    const Expr magnitudes = op::abs(x);
    if (order == 0) {
        const Expr nan_as_one = where(op::isnan(x), number(1.0), magnitudes);
        return sum(op::sign(nan_as_one), axes, keepdims);
    }
    if (order == -infinite) return reduction::min(magnitudes, axes, keepdims);
    if (order == infinite && reduced_count(x, axes) > 0) {
        return reduction::max(magnitudes, axes, keepdims);
    }
    if (order == 1 || order == infinite) return sum(magnitudes, axes, keepdims);
    return power_norm(magnitudes, axes, keepdims, order);
}

/// What to take from `x` before `exp`, so that nothing overflows. It cancels out of the result, so
/// no gradient need flow through it.
Expr exponent_shift(const Expr& x, const Axes& axes) {
    if (reduced_count(x, axes) == 0) return full({}, Scalar::zero(x.dtype()));
    return detach(reduction::max(op::real(x), axes, true));
}

/// How many cells along `axes` are not zero, as float64.
Expr filled_count(const Expr& x, const Axes& axes) {
    return cast(sum(cast(x, DType::boolean), axes, true), DType::float64);
}

/// The sum along `axes` of a `term` for each unfilled cell, even if the term is not finite.
Expr for_each_unfilled(const Expr& x, const Axes& axes, const Expr& term) {
    const Expr count = cast(number(reduced_count(x, axes)) - filled_count(x, axes), term.dtype());
    return where(count, count * term, number(0.0));
}

/// `x - offset` where `x` is filled, and zero elsewhere.
Expr entries_less(const Expr& x, const Expr& offset) {
    return x - cast(x, DType::boolean) * offset;
}

/// `sum(exp(x - shift))`, which for a sparse `x` costs only its entries.
Expr sum_of_exponentials(const Expr& x, const Expr& shift, const Axes& axes) {
    Expr total = sum(op::exp(x - shift), axes, true);
    if (!x.is_sparse() || x.rank() == 0) return total;
    const Expr shifted = entries_less(x, shift);
    // An entry that equals the shift is no longer filled, and gives 1.
    const Expr ones = cast(filled_count(x, axes) - filled_count(shifted, axes), x.dtype());
    const Expr others = sum(op::exp_of_entries(shifted), axes, true);
    const Expr zeros = for_each_unfilled(x, axes, op::exp(-shift));
    return computed_as(total, with_layout(others + ones + zeros, total.layout()));
}

Expr nan_replaced(const Expr& x, double filler) { return where(op::isnan(x), number(filler), x); }

Expr extreme_of_present(const Reduction& end, const Expr& x, const Axes& axes) {
    const Expr found =
        end(nan_replaced(x, &end == &reduction::min ? infinite : -infinite), axes, true);
    return where(reduction::all(op::isnan(x), axes, true), number(not_a_number), found);
}

Expr spread_of(const Reduction& reduce, const ElementwiseOp& join, const Expr& x, const Axes& axes,
               bool keepdims, double ddof) {
    return by_parts(x, join, [&](const Expr& part) { return reduce(part, axes, keepdims, ddof); });
}

/// A complex number is missing from both parts if either is NaN.
Expr spread_of_present(const Reduction& reduce, const ElementwiseOp& join, const Expr& x,
                       const Axes& axes, bool keepdims, double ddof) {
    const Expr missing = number(Scalar::complex(not_a_number, not_a_number));
    const Expr marked = is_complex(x.dtype()) ? where(op::isnan(x), missing, x) : x;
    return with_layout(spread_of(reduce, join, marked, axes, keepdims, ddof), Layout::dense);
}

/// Gives `result`, which has kept the reduced axes, its final shape, dtype and layout.
Expr finished(const Expr& result, const Axes& axes, bool keepdims, DType dtype) {
    return with_layout(cast(keepdims ? result : squeeze(result, axes), dtype), Layout::dense);
}

}  // namespace

Expr variance(const Expr& x, const Axes& axes, bool keepdims, double ddof) {
    return spread_of(reduction::real_var, op::add, x, axes, keepdims, ddof);
}

Expr standard_deviation(const Expr& x, const Axes& axes, bool keepdims, double ddof) {
    return spread_of(reduction::real_std, op::hypot, x, axes, keepdims, ddof);
}

Expr vector_norm(const Expr& x, const Axes& axes, bool keepdims, double order) {
    return cast(wide_norm(widened(x), axes, keepdims, order), real_dtype(inexact_dtype(x)));
}

Expr logsumexp(const Expr& x, const Axes& axes, bool keepdims) {
    const Expr wide = widened(x);
    const Expr highest = exponent_shift(wide, axes);
    const Expr shift = where(op::isfinite(highest), highest, number(0.0));
    const Expr total = sum_of_exponentials(wide, shift, axes);
    return finished(op::log(total) + shift, axes, keepdims, inexact_dtype(x));
}

Expr softmax(const Expr& x, const Axes& axes) {
    const Expr wide = widened(x);
    const Expr shift = exponent_shift(wide, axes);
    // Two nodes for the same values: computing them twice is cheaper than holding them.
    const auto weights = [&] { return op::exp(wide - shift); };
    return cast(weights() / sum(weights(), axes, true), inexact_dtype(x));
}

Expr log_softmax(const Expr& x, const Axes& axes) {
    const Expr wide = widened(with_layout(x, Layout::dense));
    const Expr highest = exponent_shift(wide, axes);
    const Expr shift = where(op::isfinite(highest), highest, number(0.0));
    return cast(wide - shift - op::log(sum_of_exponentials(wide, shift, axes)), inexact_dtype(x));
}

Expr reduce_ignoring_nan(const Reduction& reduce, const Expr& x, const Axes& axes, bool keepdims) {
    if (is_time(x.dtype())) return reduce_times(reduce, x, axes, keepdims, true);
    if (!is_inexact(x.dtype())) return with_layout(reduce(x, axes, keepdims), Layout::dense);
    if (&reduce == &reduction::mean) {
        return with_layout(reduction::nanmean(x, axes, keepdims), Layout::dense);
    }
    const Expr found = &reduce == &reduction::sum ? sum(nan_replaced(widened(x), 0), axes, true)
                                                  : extreme_of_present(reduce, widened(x), axes);
    return finished(found, axes, keepdims, x.dtype());
}

Expr variance_ignoring_nan(const Expr& x, const Axes& axes, bool keepdims, double ddof) {
    const Reduction& reduce = is_inexact(x.dtype()) ? reduction::real_nanvar : reduction::real_var;
    return spread_of_present(reduce, op::add, x, axes, keepdims, ddof);
}

Expr deviation_ignoring_nan(const Expr& x, const Axes& axes, bool keepdims, double ddof) {
    const Reduction& reduce = is_inexact(x.dtype()) ? reduction::real_nanstd : reduction::real_std;
    return spread_of_present(reduce, op::hypot, x, axes, keepdims, ddof);
}

}  // namespace eindb
