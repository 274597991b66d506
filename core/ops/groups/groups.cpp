#include "core/ops/groups.h"

#include <algorithm>
#include <limits>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/groups/scatter_node.h"
#include "core/ops/order.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"

namespace eindb {
namespace {

/// The dtype that the kernels take for `dtype`.
DType widest_of_kind(DType dtype) {
    if (is_inexact(dtype)) return promote(dtype, DType::float64);
    return is_unsigned(dtype) ? DType::uint64 : DType::int64;
}

Expr nan_as(const Expr& x, double filler) { return where(op::isnan(x), number(filler), x); }

Expr slot_totals(const Slots& slots, const Expr& x, Fold fold, bool skips_nan) {
    const Expr wide = cast(x, widest_of_kind(x.dtype()));
    return slots.fold(fold, skips_nan ? nan_as(wide, fold == Fold::sum ? 0 : 1) : wide);
}

Expr slot_extremes(const Slots& slots, const Expr& x, Fold fold) {
    const DType dtype = x.dtype();
    if (is_complex(dtype)) fail(ErrorCode::type_error, "complex values have no order; take abs()");
    const Expr found = slots.fold(fold, cast(x, widest_of_kind(dtype)));
    if (is_float(dtype)) return cast(found, dtype);
    // An empty slot has the extreme of the wide dtype.
    return cast(op::clip(found, extreme_of(dtype, -1), extreme_of(dtype, 1)), dtype);
}

/// Of float64 or complex128.
Expr slot_means(const Slots& slots, const Expr& x, bool skips_nan) {
    if (skips_nan && !is_complex(x.dtype())) return slots.fold(Fold::nanmean, x);
    return slot_totals(slots, x, Fold::sum, skips_nan) /
           (skips_nan ? slots.counts(x) : slots.sizes(x.rank()));
}

/// The same. A complex number is missing from both parts if either is NaN.
Expr slot_variances(const Slots& slots, const Expr& x, bool skips_nan) {
    const Fold fold = skips_nan ? Fold::nanvariance : Fold::variance;
    if (!is_complex(x.dtype())) return slots.fold(fold, x);
    const auto of_part = [&](const Expr& part) {
        const Expr missing = number(std::numeric_limits<double>::quiet_NaN());
        return slots.fold(fold, where(op::isnan(x), missing, part));
    };
    return of_part(op::real(x)) + of_part(op::imag(x));
}

Expr slot_bits(const Slots& slots, const Expr& x, Fold fold) {
    if (is_inexact(x.dtype())) {
        fail(ErrorCode::type_error, "a bitwise reduction takes integers, not {}",
             to_string(x.dtype()));
    }
    return cast(slots.fold(fold, cast(x, DType::int64)), x.dtype());
}

Expr aggregated(const Expr& x, const Slots& slots, Aggregate aggregate) {
    const bool skips = aggregate.skips_nan && is_inexact(x.dtype());
    const DType inexact = is_inexact(x.dtype()) ? x.dtype() : DType::float64;
    const DType total = is_inexact(x.dtype()) ? x.dtype() : widest_of_kind(x.dtype());
    const Expr precise = cast(x, widest_of_kind(inexact));
    Shape shape = x.shape();
    shape[slots.axis] = slots.size;
    switch (aggregate.statistic) {
        using enum Statistic;
        case count: return broadcast_to(slots.counts(x), shape);
        case sum: return cast(slot_totals(slots, x, Fold::sum, skips), total);
        case prod: return cast(slot_totals(slots, x, Fold::product, skips), total);
        case min: return slot_extremes(slots, x, skips ? Fold::nanmin : Fold::min);
        case max: return slot_extremes(slots, x, skips ? Fold::nanmax : Fold::max);
        case mean: return cast(slot_means(slots, precise, skips), inexact);
        case var: return cast(slot_variances(slots, precise, skips), real_dtype(inexact));
        case std: return cast(op::sqrt(slot_variances(slots, precise, skips)), real_dtype(inexact));
        case bitwise_and: return slot_bits(slots, x, Fold::bitwise_and);
        case bitwise_or: return slot_bits(slots, x, Fold::bitwise_or);
        case bitwise_xor: break;
    }
    return slot_bits(slots, x, Fold::bitwise_xor);
}

void check_one_for_each_slice(const Expr& x, const Expr& labels, std::size_t axis) {
    if (labels.shape() == Shape{x.shape()[axis]}) return;
    fail(ErrorCode::shape_mismatch, "axis {} of {} needs a vector of {} labels, not {}", axis,
         to_string(x.type()), x.shape()[axis], to_string(labels.type()));
}

}  // namespace

Expr scatter_reduce(const Expr& x, const Expr& slots, Aggregate aggregate, Index size,
                    std::size_t axis) {
    check_one_for_each_slice(x, slots, axis);
    return aggregated(with_layout(x, Layout::dense), {slots, size, axis}, aggregate);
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
        const Array ends = evaluate(bounds_of(numbers));
        if (const Index least = ends.data<Index>()[0]; least < 0) {
            fail(ErrorCode::bad_request, "it counts no negative integers, but there is {}", least);
        }
        size = std::max(size, checked_add(ends.data<Index>()[1], 1));
    }
    if (!weights) return Slots{numbers, size, 0}.sizes(1);
    if (weights->shape() != x.shape() || is_complex(weights->dtype())) {
        fail(weights->shape() != x.shape() ? ErrorCode::shape_mismatch : ErrorCode::type_error,
             "{} needs as many real weights, not {}", to_string(x.type()),
             to_string(weights->type()));
    }
    return scatter_reduce(cast(*weights, DType::float64), numbers, {Statistic::sum}, size, 0);
}

}  // namespace eindb
