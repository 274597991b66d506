#include "core/ops/groups.h"

#include <algorithm>
#include <limits>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/groups/scatter_node.h"
#include "core/ops/order.h"
#include "core/ops/reduce.h"
#include "core/ops/times/counts.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"

namespace eindb {
namespace {

/// The dtype that the kernels take for `dtype`.
DType scattered_dtype(DType dtype) {
    if (is_inexact(dtype)) return is_complex(dtype) ? DType::complex128 : compute_dtype(dtype);
    return is_unsigned(dtype) ? DType::uint64 : DType::int64;
}

Expr nan_as(const Expr& x, double filler) { return where(op::isnan(x), number(filler), x); }

Expr bin_totals(const Bins& bins, const Expr& x, Fold fold, bool skips_nan) {
    const Expr wide = cast(x, scattered_dtype(x.dtype()));
    return bins.fold(fold, skips_nan ? nan_as(wide, fold == Fold::sum ? 0 : 1) : wide);
}

Expr bin_extremes(const Bins& bins, const Expr& x, Fold fold) {
    const DType dtype = x.dtype();
    if (is_complex(dtype)) fail(ErrorCode::type_error, "complex values have no order; take abs()");
    const Expr wide = cast(x, scattered_dtype(dtype));
    if (is_float(dtype)) return cast(bins.fold(fold, wide, wide.dtype()), dtype);
    const Expr found = bins.fold(fold, wide);
    // An empty bin has the extreme of the wide dtype.
    return cast(op::clip(found, extreme_of(dtype, -1), extreme_of(dtype, 1)), dtype);
}

/// Of a floating or complex dtype that the kernels take.
Expr bin_means(const Bins& bins, const Expr& x, bool skips_nan) {
    if (skips_nan && !is_complex(x.dtype())) return bins.fold(Fold::nanmean, x, x.dtype());
    return bin_totals(bins, x, Fold::sum, skips_nan) /
           (skips_nan ? bins.counts(x) : bins.sizes(x.rank()));
}

/// The same. A complex number is missing from both parts if either is NaN.
Expr bin_variances(const Bins& bins, const Expr& x, bool skips_nan) {
    const Fold fold = skips_nan ? Fold::nanvariance : Fold::variance;
    if (!is_complex(x.dtype())) return bins.fold(fold, x);
    const auto of_part = [&](const Expr& part) {
        const Expr missing = number(std::numeric_limits<double>::quiet_NaN());
        return bins.fold(fold, where(op::isnan(x), missing, part));
    };
    return of_part(op::real(x)) + of_part(op::imag(x));
}

Expr bin_bits(const Bins& bins, const Expr& x, Fold fold) {
    if (is_inexact(x.dtype())) {
        fail(ErrorCode::type_error, "a bitwise reduction takes integers, not {}",
             to_string(x.dtype()));
    }
    return cast(bins.fold(fold, cast(x, DType::int64)), x.dtype());
}

/// NaT has the smallest count and the largest key, so the choice between those decides its fate.
Expr bin_extreme_times(const Bins& bins, const Expr& times, Fold fold, bool skips_nat) {
    const DType dtype = times.dtype();
    const Expr found = (fold == Fold::min) != skips_nat
                           ? bins.fold(fold, counts_of(times))
                           : counts_of(from_time_keys(bins.fold(fold, time_keys(times)), dtype));
    return from_counts(where(bins.sizes(times.rank()), found, nat_count()), dtype);
}

/// As for the reductions of times, only the extremes can skip NaT.
Expr aggregated_times(const Expr& times, const Bins& bins, Aggregate aggregate) {
    const auto [statistic, skips_nat] = aggregate;
    const auto add_up = [&](const Expr& x) { return bins.fold(Fold::sum, x); };
    if (statistic == Statistic::count) return add_up(cast(op::isfinite(times), DType::int64));
    if (statistic == Statistic::min) return bin_extreme_times(bins, times, Fold::min, skips_nat);
    if (statistic == Statistic::max) return bin_extreme_times(bins, times, Fold::max, skips_nat);
    if (is_timedelta(times.dtype()) && statistic == Statistic::sum)
        return exact_total(times, number(Scalar::integer(1)), add_up);
    if (is_timedelta(times.dtype()) && statistic == Statistic::mean)
        return exact_total(times, bins.sizes(times.rank()), add_up);
    fail(ErrorCode::type_error,
         "for {}, op is 'count', 'min' or 'max', and for durations also 'sum' or 'mean'",
         to_string(times.dtype()));
}

Expr aggregated(const Expr& x, const Bins& bins, Aggregate aggregate) {
    if (is_time(x.dtype())) return aggregated_times(x, bins, aggregate);
    const bool skips = aggregate.skips_nan && is_inexact(x.dtype());
    const DType inexact = is_inexact(x.dtype()) ? x.dtype() : DType::float64;
    const DType total = is_inexact(x.dtype()) ? x.dtype() : scattered_dtype(x.dtype());
    const Expr precise = cast(x, scattered_dtype(inexact));
    Shape shape = x.shape();
    shape[bins.axis] = bins.size;
    switch (aggregate.statistic) {
        using enum Statistic;
        case count: return broadcast_to(bins.counts(x), shape);
        case sum: return cast(bin_totals(bins, x, Fold::sum, skips), total);
        case prod: return cast(bin_totals(bins, x, Fold::product, skips), total);
        case min: return bin_extremes(bins, x, skips ? Fold::nanmin : Fold::min);
        case max: return bin_extremes(bins, x, skips ? Fold::nanmax : Fold::max);
        case mean: return cast(bin_means(bins, precise, skips), inexact);
        case var: return cast(bin_variances(bins, precise, skips), real_dtype(inexact));
        case std: return cast(op::sqrt(bin_variances(bins, precise, skips)), real_dtype(inexact));
        case bitwise_and: return bin_bits(bins, x, Fold::bitwise_and);
        case bitwise_or: return bin_bits(bins, x, Fold::bitwise_or);
        case bitwise_xor: break;
    }
    return bin_bits(bins, x, Fold::bitwise_xor);
}

void check_one_for_each_slice(const Expr& x, const Expr& labels, std::size_t axis) {
    if (labels.shape() == Shape{x.shape()[axis]}) return;
    fail(ErrorCode::shape_mismatch, "axis {} of {} needs a vector of {} labels, not {}", axis,
         to_string(x.type()), x.shape()[axis], to_string(labels.type()));
}

}  // namespace

Expr scatter_reduce(const Expr& x, const Expr& bins, Aggregate aggregate, Index size,
                    std::size_t axis) {
    check_one_for_each_slice(x, bins, axis);
    return aggregated(with_layout(x, Layout::dense), {bins, size, axis}, aggregate);
}

Groups group_by(const Expr& x, const Expr& labels, Aggregate aggregate, std::size_t axis) {
    check_one_for_each_slice(x, labels, axis);
    const Distinct keys = distinct(labels, Nans::equal);
    return {keys.values, aggregated(x, {keys.inverse, keys.values.shape()[0], axis}, aggregate)};
}

Expr bincount(const Expr& x, const std::optional<Expr>& weights, Index least_size) {
    if (x.rank() != 1) {
        fail(ErrorCode::shape_mismatch, "it takes a vector, not {}", to_string(x.type()));
    }
    if (least_size < 0) fail(ErrorCode::bad_request, "minlength is negative: {}", least_size);
    const Expr numbers = cast(with_layout(x, Layout::dense), DType::int64);
    Index size = least_size;
    if (x.shape()[0] > 0) {
        if (is_inexact(x.dtype())) {
            fail(ErrorCode::type_error, "it counts integers, not {}", to_string(x.dtype()));
        }
        // Negative numbers wrap to the largest, so one pass finds those too.
        const Index largest =
            *evaluate(reduction::max(cast(numbers, DType::uint64), {0})).data<Index>();
        if (largest < 0) {
            fail(ErrorCode::bad_request, "it counts no negative integers, but there is {}",
                 largest);
        }
        size = std::max(size, checked_add(largest, 1));
    }
    if (!weights) return Bins{numbers, size, 0}.sizes(1);
    if (weights->shape() != x.shape() || is_complex(weights->dtype())) {
        fail(weights->shape() != x.shape() ? ErrorCode::shape_mismatch : ErrorCode::type_error,
             "{} needs as many real weights, not {}", to_string(x.type()),
             to_string(weights->type()));
    }
    return scatter_reduce(cast(*weights, DType::float64), numbers, {Statistic::sum}, size, 0);
}

}  // namespace eindb
