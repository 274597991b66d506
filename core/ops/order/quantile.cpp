#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "core/base/axes.h"
#include "core/base/error.h"
#include "core/base/time.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/order.h"
#include "core/ops/order/quantile_methods.h"
#include "core/ops/reduce.h"
#include "core/ops/scan.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/times.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"

namespace eindb {
namespace {

/// The elements behind each result of a reduction.
struct Samples {
    Expr rows;    ///< [results, length].
    Shape shape;  ///< Of the results.
};

Samples samples_of(const Expr& x, const Axes& axes, bool keepdims) {
    Axes order;
    Shape shape;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
        const bool kept = std::find(axes.begin(), axes.end(), axis) == axes.end();
        if (kept) order.push_back(axis);
        if (kept || keepdims) shape.push_back(kept ? x.shape()[axis] : 1);
    }
    const std::size_t kept = order.size();
    order.insert(order.end(), axes.begin(), axes.end());
    return {squeeze(merge_axes(transpose(x, order), kept, x.rank()), {2}), shape};
}

/// Rows that are not empty, as if they were sorted.
class RankedRows {
public:
    RankedRows(const Expr& rows, bool ignores_nan)
        : rows_(rows), ignores_nan_(ignores_nan && has_nan(rows.dtype())) {}

    /// How many elements count, in float64: one number, or [rows, 1]. A row of nothing but NaN
    /// counts one of them.
    Expr counts() const {
        if (!ignores_nan_) return full({}, Scalar::floating(static_cast<double>(length())));
        const Expr numbers = sum(op::eq(rows_, rows_), {1}, true);
        return op::maximum(cast(numbers, DType::float64), number(1.0));
    }

    /// [rows, k] elements, from [k] or [rows, k] whole positions. A row with a NaN that counts
    /// gives only that.
    Expr at(const Expr& positions) const {
        const Expr indices = cast(positions, DType::int64);
        if (!has_nan(rows_.dtype()) || ignores_nan_) return order_statistics(rows_, indices);
        const std::size_t axis = indices.rank() - 1;
        const Index count = indices.shape()[axis];
        const Expr end =
            full(replaced(indices.shape(), axis, Index{1}), Scalar::integer(length() - 1));
        const Expr found = order_statistics(rows_, concatenate({indices, end}, axis));
        const Expr last = narrow(found, 1, count, 1);
        return where(op::isnan(last), last, narrow(found, 1, 0, count));
    }

private:
    Index length() const { return rows_.shape()[1]; }

    Expr rows_;
    bool ignores_nan_;
};

Expr not_a_number(const Shape& shape, DType dtype) {
    if (is_time(dtype)) return full(shape, Scalar::time(dtype, not_a_time));
    return full(shape, Scalar::floating(std::numeric_limits<double>::quiet_NaN()).cast(dtype));
}

/// As a float64 vector, through which no gradient flows.
Expr checked_fractions(const Expr& fractions) {
    const Array values = evaluate(flatten(cast(fractions, DType::float64)));
    for (const double fraction : std::span(values.data<double>(), values.size())) {
        if (!(fraction >= 0 && fraction <= 1)) {
            fail(ErrorCode::bad_request, "a quantile lies from 0 to 1 (0% to 100%), not at {}",
                 fraction);
        }
    }
    return leaf(values);
}

/// In float64, to broadcast against the rows of the samples.
Expr checked_weights(const Expr& weights, const Expr& x, const Axes& axes) {
    Shape along;
    for (const std::size_t axis : axes) along.push_back(x.shape()[axis]);
    if (weights.shape() != x.shape() && weights.shape() != along) {
        fail(ErrorCode::shape_mismatch, "the weights have the shape {}, not {} or {}",
             to_string(weights.shape()), to_string(x.shape()), to_string(along));
    }
    const Expr wide = cast(weights, DType::float64);
    const Expr rows = weights.shape() == x.shape() ? samples_of(wide, axes, false).rows
                                                   : expand_dims(flatten(wide), {0});
    const Expr totals = sum(rows, {1}, true);
    const Expr is_sound =
        op::gte(rows, number(0.0)) * op::gt(totals, number(0.0)) * op::isfinite(totals);
    if (!*evaluate(reduction::all(is_sound, {0, 1})).data<bool>()) {
        fail(ErrorCode::bad_request, "the weights must be finite, not negative, and not all zero");
    }
    return rows;
}

/// [rows, k]: how many elements come before the one at which the weights reach each fraction.
Expr weighted_positions(const Expr& rows, Expr weights, const Expr& fractions, bool ignores_nan) {
    if (ignores_nan) weights = where(op::isnan(rows), number(0.0), weights);
    const Expr running = cumsum(take_along_axis(weights, argsort(rows, 1), 1), 1);
    const Expr shares = expand_dims(running / narrow(running, 1, rows.shape()[1] - 1, 1), {1});
    const Expr is_before =
        op::lt(shares, expand_dims(fractions, {1})) + op::eq(shares, number(0.0));
    return cast(sum(is_before, {2}), DType::float64);
}

Expr interpolate(const Expr& low, const Expr& high, const Expr& weights) {
    const DType factor = is_time(low.dtype()) ? DType::float64 : low.dtype();
    const Expr above = cast(weights, factor);
    const Expr below = cast(number(1.0) - weights, factor);
    const Expr span = high - low;
    // Measured from the nearer end, both ends are exact and the result is monotonic.
    Expr measured = where(op::lt(weights, number(0.5)), low + span * above, high - span * below);
    if (is_time(low.dtype())) return measured;
    const Expr weighed = where(weights, low * below + high * above, low);
    return where(op::isfinite(span), measured, weighed);
}

}  // namespace

Expr quantile(const Expr& x, const Expr& fractions, const Axes& axes, bool keepdims,
              const QuantileOptions& options) {
    if (is_complex(x.dtype()) || is_complex(fractions.dtype())) {
        fail(ErrorCode::type_error, "complex values have no quantiles");
    }
    if (is_string(x.dtype())) refuse_non_numeric(x.dtype());
    const QuantileMethod& method = quantile_method(options.method);
    if (options.weights && method.name != "inverted_cdf") {
        fail(ErrorCode::bad_request, "only the method 'inverted_cdf' takes weights");
    }
    const Samples samples = samples_of(x, axes, keepdims);
    const Expr q = checked_fractions(fractions);
    Shape shape = fractions.shape();
    shape.insert(shape.end(), samples.shape.begin(), samples.shape.end());

    const DType unmixed = is_time(x.dtype()) ? x.dtype() : DType::float64;
    const DType blended = is_float(x.dtype()) ? result_dtype({x, fractions}) : unmixed;
    if (samples.rows.shape()[1] == 0) return not_a_number(shape, blended);

    const RankedRows rows(samples.rows, options.ignores_nan);
    const Expr counts = rows.counts();
    const Expr last = counts - number(1.0);
    const Expr wanted =
        options.weights
            ? weighted_positions(samples.rows, checked_weights(*options.weights, x, axes), q,
                                 options.ignores_nan)
            : method.position(q, counts);
    const Expr positions = op::minimum(op::maximum(wanted, number(0.0)), last);
    const Expr below = op::floor(positions);
    if (!method.interpolates || (method.name == "linear" && !is_float(fractions.dtype())))
        return reshape(swap_axes(rows.at(below), 0, 1), shape);

    const Expr above = op::minimum(below + number(1.0), last);
    const Expr ends =
        cast(rows.at(concatenate({below, above}, below.rank() - 1)), compute_dtype(blended));
    const Index count = q.shape()[0];
    const Expr values =
        interpolate(narrow(ends, 1, 0, count), narrow(ends, 1, count, count), positions - below);
    return reshape(swap_axes(cast(values, blended), 0, 1), shape);
}

Expr median(const Expr& x, const Axes& axes, bool keepdims, bool ignores_nan) {
    const Samples samples = samples_of(x, axes, keepdims);
    if (samples.rows.shape()[1] == 0) {
        return not_a_number(samples.shape, has_nan(x.dtype()) ? x.dtype() : DType::float64);
    }
    const RankedRows rows(samples.rows, ignores_nan);
    const std::array offsets{-1.0, 0.0};
    const Expr either_side =
        rows.counts() + leaf(Array::copy_of(DType::float64, {2}, offsets.data()));
    const Expr middle = rows.at(op::floor(either_side * number(0.5)));
    return reshape(reduction::mean(middle, {1}), samples.shape);
}

}  // namespace eindb
