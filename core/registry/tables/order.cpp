#include "core/ops/order.h"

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

Operation median_entry(std::string name, std::string summary) {
    const bool ignores_nan = name.starts_with("nan");
    return {.name = std::move(name),
            .signature = "x|a, axis|axes=None, *, overwrite_input=False, keepdims=False",
            .summary = std::move(summary),
            .differentiable = true,
            .run = [=](const Call& call) {
                const Expr x = call.tensor("x");
                return median(x, call.axes("axis", x.rank()), call["keepdims"].to_bool(),
                              ignores_nan);
            }};
}

Expr as_fractions(const Value& percent) {
    const bool is_number = percent.get<Scalar>() != nullptr;
    return is_number ? number(percent.to_double() / 100) : percent.to_tensor() / number(100.0);
}

Operation quantile_entry(std::string name, std::string summary) {
    const bool ignores_nan = name.starts_with("nan");
    const bool in_percent = name.ends_with("percentile");
    return {.name = std::move(name),
            .signature =
                "x|a, q, axis|axes=None, *, overwrite_input=False, method='linear', "
                "keepdims=False, weights=None",
            .summary = std::move(summary),
            .differentiable = true,
            .run = [=](const Call& call) {
                const Expr x = call.tensor("x");
                QuantileOptions options{call["method"].to_text(), ignores_nan};
                if (!call["weights"].is_none()) options.weights = call.tensor("weights");
                return quantile(x, in_percent ? as_fractions(call["q"]) : call.tensor("q"),
                                call.axes("axis", x.rank()), call["keepdims"].to_bool(), options);
            }};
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
        median_entry("median", "The middle value, or the mean of the middle two."),
        quantile_entry("quantile",
                       "The value below which a fraction q of the elements lie, by any of NumPy's "
                       "methods; q may be a list."),
        quantile_entry("percentile", "As quantile, with q from 0 to 100."),
        median_entry("nanmedian", "The median, ignoring NaN."),
        quantile_entry("nanquantile", "As quantile, ignoring NaN."),
        quantile_entry("nanpercentile", "As percentile, ignoring NaN."),
    };
    return {"Order", std::move(operations)};
}

}  // namespace eindb
