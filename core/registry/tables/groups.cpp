#include "core/ops/groups.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/ops/index/selection.h"
#include "core/ops/windows.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

Aggregate aggregate_of(const Call& call) {
    // In the order of `Statistic`. Those from "sum" to "std" have a form that starts with "nan".
    constexpr std::array<std::string_view, 11> names{
        "count", "sum", "prod",        "min",        "max",        "mean",
        "var",   "std", "bitwise_and", "bitwise_or", "bitwise_xor"};
    const std::string_view name = call["op"].to_text();
    const bool skips_nan = name.starts_with("nan");
    const auto* first = names.begin() + (skips_nan ? 1 : 0);
    const auto* last = names.end() - (skips_nan ? 3 : 0);
    const auto* found = std::find(first, last, name.substr(skips_nan ? 3 : 0));
    if (found == last) {
        fail(ErrorCode::bad_request,
             "op is 'count', or 'sum', 'mean', 'min', 'max', 'var', 'std' or the nan form of one, "
             "not '{:.100}'",
             name);
    }
    return {static_cast<Statistic>(found - names.begin()), skips_nan};
}

Value run_groupby(const Call& call) {
    const Expr x = call.tensor("x");
    const Groups groups =
        group_by(x, call.tensor("labels"), aggregate_of(call), call.axis("axis", x.rank()));
    return Value::named_tuple({{"keys", groups.keys}, {"values", groups.values}});
}

Value run_scatter_reduce(const Call& call) {
    const Expr x = call.tensor("x");
    const Expr indices = call.tensor("indices");
    const Index size = call["size"].to_index();
    validate_shape({size});
    if (indices.rank() != 1 || (!is_integer(indices.dtype()) && indices.shape()[0] > 0)) {
        fail(ErrorCode::index_error, "the indices must be a vector of integers, not {}",
             to_string(indices.type()));
    }
    const Expr bins = indices.shape()[0] == 0 ? full({0}, Scalar::integer(0))
                                              : select({size}, {indices}).points.indices[0];
    return scatter_reduce(x, bins, aggregate_of(call), size, call.axis("axis", x.rank()));
}

Value run_bincount(const Call& call) {
    const auto weights =
        call["weights"].is_none() ? std::nullopt : std::optional(call.tensor("weights"));
    return bincount(call.tensor("x"), weights, call["minlength"].to_index());
}

Value run_rolling(const Call& call) {
    const Expr x = call.tensor("x");
    const Index length = call["window"].to_index();
    if (length < 1) fail(ErrorCode::bad_request, "the window is at least 1, not {}", length);
    const Index least = call["min_periods"].is_none() ? length : call["min_periods"].to_index();
    if (least < 0 || least > length) {
        fail(ErrorCode::bad_request, "min_periods is from 0 to the window of {}, not {}", length,
             least);
    }
    const Window window{length, call["center"].to_bool() ? length / 2 : length - 1, least};
    return rolling(x, window, aggregate_of(call).statistic, call.axis("axis", x.rank()));
}

Value run_sliding_window_view(const Call& call) {
    Expr x = call.tensor("x");
    const std::size_t rank = x.rank();
    const std::vector<Index> lengths = call["window_shape"].to_indices();
    Axes axes = all_axes(rank);
    if (!call["axis"].is_none()) {
        axes.clear();
        for (const Index axis : call["axis"].to_indices())
            axes.push_back(normalize_axis(axis, rank));
    }
    if (lengths.size() != axes.size()) {
        fail(ErrorCode::shape_mismatch, "the window {} must have an extent for each of {} axes",
             to_string(lengths), axes.size());
    }
    for (std::size_t i = 0; i < axes.size(); ++i) x = sliding_windows(x, axes[i], lengths[i]);
    return x;
}

}  // namespace

Family group_family() {
    std::vector<Operation> operations{
        {.name = "groupby",
         .signature = "x, labels, op, axis=0",
         .summary = "(keys, values): the sorted distinct labels, and op over the slices of each.",
         .differentiable = true,
         .gives = Gives::several,
         .run = run_groupby},
        {.name = "scatter_reduce",
         .signature = "x, indices, op, size, axis=0",
         .summary = "For each index below size, op over the slices that have that index.",
         .differentiable = true,
         .run = run_scatter_reduce},
        {.name = "bincount",
         .signature = "x, weights=None, minlength=0",
         .summary = "How often each integer from 0 up occurs, or the sum of its weights.",
         .differentiable = true,
         .run = run_bincount},
        {.name = "rolling",
         .signature = "x, window, op, axis=0, center=False, min_periods=None",
         .summary =
             "op over the window that ends at each slice, or is centred on it, as in pandas.",
         .differentiable = true,
         .run = run_rolling},
        {.name = "sliding_window_view",
         .signature = "x, window_shape, axis=None",
         .summary = "Every window of that shape, on new last axes, without a copy.",
         .differentiable = true,
         .run = run_sliding_window_view},
        {.name = "correlate_valid",
         .signature = "x, kernel",
         .summary = "The sum of the kernel times each box of x that has its shape.",
         .differentiable = true,
         .run =
             [](const Call& call) { return correlate(call.tensor("x"), call.tensor("kernel")); }},
    };
    return {"Groups and windows", std::move(operations)};
}

}  // namespace eindb
