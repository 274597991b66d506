// The reductions that have kernels of their own.

#include <array>
#include <span>

#include "core/ops/elementwise.h"
#include "core/ops/reduce.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

using Reduced = const ReductionBackward&;

DType same_dtype(DType dtype) { return dtype; }
DType truth_dtype(DType /*dtype*/) { return DType::boolean; }
DType position_dtype(DType /*dtype*/) { return DType::int64; }
DType average_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::float64; }

DType total_dtype(DType dtype) {
    if (is_inexact(dtype)) return dtype;
    return is_unsigned(dtype) ? DType::uint64 : DType::int64;
}

/// A tensor of the result's shape, ready to broadcast against the operand.
Expr aligned(Reduced at, const Expr& values) { return expand_dims(values, at.axes); }

Expr spread_evenly(Reduced at) {
    const Expr share = at.divisor == 1 ? at.grad : at.grad / number(at.divisor);
    return broadcast_to(aligned(at, share), at.x.shape());
}

/// Dividing the whole product by an element would not do where that is zero.
Expr product_of_others(Reduced at) {
    const Expr is_zero = op::logical_not(at.x);
    const Expr factors = where(is_zero, number(1.0), at.x);
    const Expr no_other_zero = op::eq(sum(is_zero, at.axes, true), is_zero);
    const Expr others =
        where(no_other_zero, reduction::prod(factors, at.axes, true) / factors, number(0.0));
    return aligned(at, at.grad) * op::conj(others);
}

Expr shared_among_ties(Reduced at) {
    const Expr is_tied = op::eq(at.x, aligned(at, at.result)) + op::isnan(at.x);
    const Expr ties = cast(sum(is_tied, at.axes), at.grad.dtype());
    return where(is_tied, aligned(at, at.grad / ties), number(0.0));
}

Expr twice_the_deviations(Reduced at) {
    const Expr deviations = at.x - reduction::mean(at.x, at.axes, true);
    return deviations * aligned(at, at.grad * number(2 / at.divisor));
}

}  // namespace

namespace reduction {

using Offer = Reduction::Offer;

constexpr Reduction sum{
    .name = "sum",
    .summary = "The sum; integers give 64 bits.",
    .typing = total_dtype,
    .takes_any_dtype = true,
    .gradient = spread_evenly,
    .offer = Offer::with_dtype,
};

constexpr Reduction prod{
    .name = "prod",
    .aliases = {"product"},
    .summary = "The product; integers give 64 bits.",
    .typing = total_dtype,
    .unfilled = UnfilledCells::first_counts,
    .gradient = product_of_others,
    .offer = Offer::with_dtype,
};

constexpr Reduction mean{
    .name = "mean",
    .summary = "The arithmetic mean.",
    .typing = average_dtype,
    .kernel = "sum",
    .averages = true,
    .gradient = spread_evenly,
    .offer = Offer::with_dtype,
};

constexpr Reduction min{
    .name = "min",
    .aliases = {"amin"},
    .summary = "The smallest element; NaN if there is one.",
    .typing = same_dtype,
    .has_identity = false,
    .unfilled = UnfilledCells::first_counts,
    .gradient = shared_among_ties,
};

constexpr Reduction max{
    .name = "max",
    .aliases = {"amax"},
    .summary = "The largest element; NaN if there is one.",
    .typing = same_dtype,
    .has_identity = false,
    .unfilled = UnfilledCells::first_counts,
    .gradient = shared_among_ties,
};

constexpr Reduction argmin{
    .name = "argmin",
    .summary = "The first position of the smallest element.",
    .typing = position_dtype,
    .takes_any_dtype = true,
    .has_identity = false,
    .unfilled = UnfilledCells::first_counts,
    .is_dense = true,
};

constexpr Reduction argmax{
    .name = "argmax",
    .summary = "The first position of the largest element.",
    .typing = position_dtype,
    .takes_any_dtype = true,
    .has_identity = false,
    .unfilled = UnfilledCells::first_counts,
    .is_dense = true,
};

constexpr Reduction any{
    .name = "any",
    .summary = "Whether some element is not zero.",
    .typing = truth_dtype,
    .kernel = "max",
};

constexpr Reduction all{
    .name = "all",
    .summary = "Whether no element is zero.",
    .typing = truth_dtype,
    .unfilled = UnfilledCells::first_counts,
};

/// `variance` adds complex numbers to this.
constexpr Reduction real_variance{
    .name = "variance",
    .typing = average_dtype,
    .averages = true,
    .unfilled = UnfilledCells::all_count,
    .gradient = twice_the_deviations,
    .offer = Offer::internal,
};

/// Only a rewrite rule makes this, so it needs no gradient.
constexpr Reduction sum_of_squares{
    .name = "sum of squares",
    .typing = same_dtype,
    .kernel = "squares",
    .offer = Offer::internal,
};

}  // namespace reduction

std::span<const Reduction* const> reductions() {
    static constexpr std::array table{
        &reduction::sum, &reduction::prod,          &reduction::mean,          &reduction::min,
        &reduction::max, &reduction::argmin,        &reduction::argmax,        &reduction::any,
        &reduction::all, &reduction::real_variance, &reduction::sum_of_squares};
    return table;
}

}  // namespace eindb
