// The reductions that have kernels of their own.

#include <array>
#include <span>

#include "core/ops/reduce.h"
#include "core/ops/reduce/gradients.h"

namespace eindb {
namespace {

DType own_dtype(DType dtype) { return dtype; }
DType truth_dtype(DType /*dtype*/) { return DType::boolean; }
DType position_dtype(DType /*dtype*/) { return DType::int64; }
DType average_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::float64; }

DType total_dtype(DType dtype) {
    if (is_inexact(dtype)) return dtype;
    return is_unsigned(dtype) ? DType::uint64 : DType::int64;
}

constexpr Reduction measure_of_spread(std::string_view name,
                                      decltype(Reduction::gradient) gradient) {
    return {.name = name,
            .typing = average_dtype,
            .averages = true,
            .unfilled = UnfilledCells::all_count,
            .gradient = gradient,
            .offer = Reduction::Offer::internal};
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
    .averages = true,
    .gradient = spread_evenly,
    .offer = Offer::with_dtype,
};

constexpr Reduction min{
    .name = "min",
    .aliases = {"amin"},
    .summary = "The smallest element; NaN if there is one.",
    .typing = own_dtype,
    .has_identity = false,
    .unfilled = UnfilledCells::first_counts,
    .gradient = shared_among_ties,
};

constexpr Reduction max{
    .name = "max",
    .aliases = {"amax"},
    .summary = "The largest element; NaN if there is one.",
    .typing = own_dtype,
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

constexpr Reduction nanmean{
    .name = "nanmean",
    .typing = average_dtype,
    .averages = true,
    .gradient = spread_among_present,
    .offer = Offer::internal,
};

constexpr Reduction real_norm{
    .name = "norm",
    .typing = average_dtype,
    .gradient = norm_gradient,
    .offer = Offer::internal,
};

constexpr Reduction real_var = measure_of_spread("variance", var_gradient);
constexpr Reduction real_std = measure_of_spread("std", std_gradient);
constexpr Reduction real_nanvar = measure_of_spread("nanvar", nanvar_gradient);
constexpr Reduction real_nanstd = measure_of_spread("nanstd", nanstd_gradient);

/// Only a rewrite rule makes this, so it needs no gradient.
constexpr Reduction sum_of_squares{
    .name = "sum of squares",
    .typing = own_dtype,
    .kernel = "squares",
    .offer = Offer::internal,
};

}  // namespace reduction

std::span<const Reduction* const> reductions() {
    static constexpr std::array table{
        &reduction::sum,           &reduction::prod,        &reduction::mean,
        &reduction::min,           &reduction::max,         &reduction::argmin,
        &reduction::argmax,        &reduction::any,         &reduction::all,
        &reduction::nanmean,       &reduction::real_norm,   &reduction::real_var,
        &reduction::real_std,      &reduction::real_nanvar, &reduction::real_nanstd,
        &reduction::sum_of_squares};
    return table;
}

}  // namespace eindb
