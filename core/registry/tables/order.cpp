#include "core/ops/order.h"

#include <array>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/registry/families.h"
#include "core/registry/tables/along_axis.h"

namespace eindb {
namespace {

Value run_argsort(const Call& call) {
    if (!call["coords"].to_bool()) {
        const auto [x, axis] = along_axis(call);
        return argsort(x, axis);
    }
    const Expr x = call.tensor("x");
    const Shape columns{static_cast<Index>(x.rank())};
    const Index size = element_count(x.shape());
    if (size == 0 || x.rank() == 0) return full({size, columns[0]}, Scalar::integer(0));
    const auto per_axis = [&](const Shape& values) {
        return leaf(Array::copy_of(DType::int64, columns, values.data()));
    };
    const Expr positions = expand_dims(argsort(flatten(x), 0), {1});
    const Expr steps = op::floor_divide(positions, per_axis(row_major_strides(x.shape())));
    return op::mod(steps, per_axis(x.shape()));
}

Value run_topk(const Call& call) {
    const auto [x, axis] = along_axis(call);
    const Best best = top_elements(x, call["k"].to_index(), axis, call["largest"].to_bool());
    return Value::list({best.values, best.indices});
}

Value run_searchsorted(const Call& call) {
    const std::string& side = call["side"].to_text();
    if (side != "left" && side != "right") {
        fail(ErrorCode::bad_request, "the side is 'left' or 'right', not '{:.100}'", side);
    }
    Expr sorted = call.tensor("a");
    if (!call["sorter"].is_none()) sorted = take_along_axis(sorted, call.tensor("sorter"), 0);
    return search_sorted(sorted, call.tensor("v"), side == "left" ? Side::left : Side::right);
}

Distinct distinct_of(const Call& call) {
    const Expr x = call.tensor("x");
    const std::size_t axis = call["axis"].is_none() ? 0 : call.axis("axis", x.rank());
    if (call["axis"].is_none() || x.rank() == 1) {
        Distinct found =
            distinct(flatten(x), call["equal_nan"].to_bool() ? Nans::equal : Nans::distinct);
        found.inverse = reshape(found.inverse, x.shape());
        return found;
    }
    Distinct found = distinct_slices(move_axis(x, axis, 0));
    found.values = move_axis(found.values, 0, axis);
    return found;
}

Value run_unique(const Call& call) {
    const Distinct found = distinct_of(call);
    std::vector<Value> results{found.values};
    if (call["return_index"].to_bool()) results.emplace_back(found.firsts);
    if (call["return_inverse"].to_bool()) results.emplace_back(found.inverse);
    if (call["return_counts"].to_bool()) results.emplace_back(found.counts);
    return results.size() == 1 ? results[0] : Value::tuple(std::move(results));
}

Interpolation parse_interpolation(std::string_view name) {
    constexpr std::array<std::string_view, 5> names{"linear", "lower", "higher", "nearest",
                                                    "midpoint"};
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i] == name) return static_cast<Interpolation>(i);
    }
    fail(ErrorCode::bad_request,
         "the method is 'linear', 'lower', 'higher', 'nearest' or 'midpoint', not '{}'", name);
}

Expr quantile_at(const Call& call, const Expr& fractions) {
    const Expr x = call.tensor("x");
    return quantile(x, fractions, call.axes("axis", x.rank()), call["keepdims"].to_bool(),
                    parse_interpolation(call["method"].to_text()));
}

Value run_percentile(const Call& call) {
    const bool is_number = call["q"].get<Scalar>() != nullptr;
    return quantile_at(
        call, is_number ? number(call["q"].to_double() / 100) : call.tensor("q") / number(100.0));
}

}  // namespace

Family order_family() {
    std::vector<Operation> operations{
        {.name = "sort",
         .signature = "x|a, axis=-1, kind=None, *, stable=None",
         .summary = "A sorted copy, with NaN last; the sort is stable whatever the kind.",
         .differentiable = true,
         .run =
             [](const Call& call) {
                 const auto [x, axis] = along_axis(call);
                 return sort(x, axis);
             }},
        {.name = "argsort",
         .signature = "x|a, axis=-1, kind=None, *, stable=None, coords=False",
         .summary = "The indices that sort each row, or with coords the [size, ndim] coordinates "
                    "that sort all of x.",
         .run = run_argsort},
        {.name = "searchsorted",
         .signature = "a, v, side='left', sorter=None",
         .summary = "Where each of v would go in the sorted vector a, before or after its equals.",
         .run = run_searchsorted},
        {.name = "unique",
         .signature = "x|ar, return_index=False, return_inverse=False, return_counts=False, "
                      "axis=None, *, equal_nan=True, sorted=True",
         .summary = "The sorted distinct elements or slices; if asked, with where each first is, "
                    "which each one is, and their counts.",
         .gives = Gives::several,
         .run = run_unique},
        {.name = "topk",
         .signature = "x, k, axis=-1, largest=True",
         .summary = "[values, indices] of the k largest or smallest: best first, ties by lower "
                    "index, NaN last.",
         .differentiable = true,
         .gives = Gives::several,
         .run = run_topk},
        {.name = "median",
         .signature = "x|a, axis|axes=None, *, keepdims=False",
         .summary = "The middle value, or the mean of the middle two.",
         .differentiable = true,
         .run =
             [](const Call& call) {
                 const Expr x = call.tensor("x");
                 return median(x, call.axes("axis", x.rank()), call["keepdims"].to_bool());
             }},
        {.name = "quantile",
         .signature = "x|a, q, axis|axes=None, *, method='linear', keepdims=False",
         .summary = "The value below which a fraction q of the elements lie; q may be a list.",
         .differentiable = true,
         .run = [](const Call& call) { return quantile_at(call, call.tensor("q")); }},
        {.name = "percentile",
         .signature = "x|a, q, axis|axes=None, *, method='linear', keepdims=False",
         .summary = "As quantile, with q from 0 to 100.",
         .differentiable = true,
         .run = run_percentile},
    };
    return {"Order", std::move(operations)};
}

}  // namespace eindb
