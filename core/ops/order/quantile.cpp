#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/order.h"
#include "core/ops/reduce.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"

namespace eindb {
namespace {

/// The elements behind each result of a reduction, sorted.
struct Samples {
    Expr sorted;  ///< [results, length].
    Shape shape;  ///< Of the results.

    Index length() const { return sorted.shape()[1]; }

    /// [results, k] `statistics`, with NaN for each sample that has one.
    Expr spoiled_by_nan(const Expr& statistics) const {
        if (!is_inexact(sorted.dtype())) return statistics;
        const Expr last = cast(narrow(sorted, 1, length() - 1, 1), statistics.dtype());
        return where(op::isnan(last), last, statistics);
    }
};

Samples sorted_samples(const Expr& x, const Axes& axes, bool keepdims) {
    Axes order;
    Shape shape;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
        const bool kept = std::find(axes.begin(), axes.end(), axis) == axes.end();
        if (kept) order.push_back(axis);
        if (kept || keepdims) shape.push_back(kept ? x.shape()[axis] : 1);
    }
    const std::size_t kept = order.size();
    order.insert(order.end(), axes.begin(), axes.end());
    const Expr rows = squeeze(merge_axes(transpose(x, order), kept, x.rank()), {2});
    return {sort(rows, 1), shape};
}

Expr not_a_number(const Shape& shape, DType dtype) {
    return full(shape, Scalar::floating(std::numeric_limits<double>::quiet_NaN()).cast(dtype));
}

/// Where the quantiles fall in a sorted sample: between two positions, `weights` of the way.
struct Brackets {
    std::vector<Index> below;
    std::vector<Index> above;
    std::vector<double> weights;
};

Brackets bracket(const Expr& fractions, Index length, Interpolation interpolation) {
    const Array values = evaluate(cast(fractions, DType::float64));
    const Reservation memory = Reservation::require(3 * values.size_bytes(), "the quantiles");
    Brackets brackets;
    for (const double fraction : std::span(values.data<double>(), values.size())) {
        if (!(fraction >= 0 && fraction <= 1)) {
            fail(ErrorCode::bad_request, "a quantile lies from 0 to 1 (0% to 100%), not at {}",
                 fraction);
        }
        double position = fraction * static_cast<double>(std::max<Index>(length - 1, 0));
        if (interpolation == Interpolation::lower) position = std::floor(position);
        if (interpolation == Interpolation::higher) position = std::ceil(position);
        if (interpolation == Interpolation::nearest) position = std::nearbyint(position);
        if (interpolation == Interpolation::midpoint) {
            position = (std::floor(position) + std::ceil(position)) / 2;
        }
        const Index below = std::min(static_cast<Index>(std::min(position, 0x1p62)), length - 1);
        brackets.below.push_back(below);
        brackets.above.push_back(std::min(below + 1, length - 1));
        brackets.weights.push_back(position - std::floor(position));
    }
    return brackets;
}

template <class T>
Expr listed(DType dtype, const std::vector<T>& values) {
    return leaf(Array::copy_of(dtype, {static_cast<Index>(values.size())}, values.data()));
}

Expr interpolate(const Expr& low, const Expr& high, const Expr& weights) {
    const Expr above = cast(weights, low.dtype());
    const Expr below = cast(number(1.0) - weights, low.dtype());
    const Expr span = high - low;
    // Measured from the nearer end, both ends are exact and the result is monotonic.
    const Expr measured =
        where(op::lt(weights, number(0.5)), low + span * above, high - span * below);
    const Expr weighed = where(weights, low * below + high * above, low);
    return where(op::isfinite(span), measured, weighed);
}

}  // namespace

Expr quantile(const Expr& x, const Expr& fractions, const Axes& axes, bool keepdims,
              Interpolation interpolation) {
    if (is_complex(x.dtype()) || is_complex(fractions.dtype())) {
        fail(ErrorCode::type_error, "complex values have no quantiles");
    }
    const Samples samples = sorted_samples(x, axes, keepdims);
    const Brackets brackets = bracket(fractions, samples.length(), interpolation);
    Shape shape = fractions.shape();
    shape.insert(shape.end(), samples.shape.begin(), samples.shape.end());

    const bool blends = interpolation == Interpolation::midpoint ||
                        (interpolation == Interpolation::linear && is_float(fractions.dtype()));
    const DType blended = is_float(x.dtype()) ? result_dtype({x, fractions}) : DType::float64;
    if (samples.length() == 0) return not_a_number(shape, blended);

    Expr values = take(samples.sorted, listed(DType::int64, brackets.below), 1);
    if (blends) {
        const Expr above = take(samples.sorted, listed(DType::int64, brackets.above), 1);
        const DType working = compute_dtype(blended);
        values = cast(interpolate(cast(values, working), cast(above, working),
                                  listed(DType::float64, brackets.weights)),
                      blended);
    }
    return reshape(swap_axes(samples.spoiled_by_nan(values), 0, 1), shape);
}

Expr median(const Expr& x, const Axes& axes, bool keepdims) {
    const Samples samples = sorted_samples(x, axes, keepdims);
    const Index length = samples.length();
    if (length == 0) {
        return not_a_number(samples.shape, is_inexact(x.dtype()) ? x.dtype() : DType::float64);
    }
    const Expr middle = narrow(samples.sorted, 1, (length - 1) / 2, 2 - length % 2);
    return reshape(samples.spoiled_by_nan(reduction::mean(middle, {1}, true)), samples.shape);
}

}  // namespace eindb
