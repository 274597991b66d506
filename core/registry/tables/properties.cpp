#include <algorithm>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/reduce.h"
#include "core/ops/view.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

Value count_or_none(std::optional<Index> count) {
    return count ? Value(Scalar::integer(*count)) : Value();
}

Value run_len(const Call& call) {
    const Value& x = call["x"];
    if (const auto* list = x.get<List>()) return Scalar::integer(std::ssize(*list->items));
    if (const auto* dict = x.get<Dict>()) return Scalar::integer(std::ssize(*dict->members));
    if (const auto* text = x.get<std::string>()) {
        return Scalar::integer(std::count_if(text->begin(), text->end(), starts_character));
    }
    const auto* tensor = x.get<Expr>();
    if (tensor == nullptr || tensor->rank() == 0) {
        fail(ErrorCode::type_error, "{} has no length", x.describe());
    }
    return Scalar::integer(tensor->shape()[0]);
}

Value run_item(const Call& call) {
    const Expr x = call.tensor("x");
    const std::vector<Value>& index = call["index"].to_list();
    const std::vector<Index> position = (index.size() == 1 ? index[0] : call["index"]).to_indices();
    const Expr element =
        subscript(position.size() == 1 ? flatten(x) : x, {position.begin(), position.end()});
    if (try_element_count(element.shape()) != 1) {
        fail(ErrorCode::shape_mismatch, "{} is not a single element", to_string(element.type()));
    }
    return python_number(Value(element).to_scalar());
}

Expr holds_everywhere(const Expr& condition) {
    return reduce(Reduction::all, condition, all_axes(condition.rank()));
}

/// `matches`, and also true where both are NaN if the call's `equal_nan` says so.
Expr or_both_nan(const Call& call, const Expr& matches) {
    if (!call["equal_nan"].to_bool()) return matches;
    const Expr both = elementwise("logical_and", {elementwise("isnan", {call.tensor("a")}),
                                                  elementwise("isnan", {call.tensor("b")})});
    return elementwise("logical_or", {matches, both});
}

Value run_array_equal(const Call& call) {
    const Expr a = call.tensor("a");
    const Expr b = call.tensor("b");
    if (a.shape() != b.shape()) return Scalar::boolean(false);
    if (call["equal_nan"].to_bool()) {
        return holds_everywhere(or_both_nan(call, elementwise("eq", {a, b})));
    }
    // Unlike equality, difference is sparse where the operands are.
    const Expr differs = elementwise("ne", {a, b});
    return elementwise("logical_not", {reduce(Reduction::any, differs, all_axes(a.rank()))});
}

Expr closeness(const Call& call) {
    const Expr a = call.tensor("a");
    Expr b = call.tensor("b");
    if (!is_inexact(b.dtype())) b = cast(b, DType::float64);
    const Expr tolerance = call.tensor("atol") + call.tensor("rtol") * elementwise("abs", {b});
    const Expr within = elementwise("lte", {elementwise("abs", {a - b}), tolerance});
    const Expr near = elementwise("logical_and", {within, elementwise("isfinite", {b})});
    return or_both_nan(call, elementwise("logical_or", {near, elementwise("eq", {a, b})}));
}

Operation property(std::string name, std::string summary, Value (*read)(const TensorType&)) {
    return {.name = std::move(name),
            .signature = "x|a",
            .summary = std::move(summary),
            .is_property = true,
            .run = [read](const Call& call) { return read(call.tensor("x").type()); }};
}

}  // namespace

Family property_family() {
    using Type = const TensorType&;
    constexpr const char* tolerances = "a, b, rtol=1e-05, atol=1e-08, equal_nan=False";
    return {
        "Properties",
        {
            property("shape", "The extents, as a tuple.",
                     [](Type type) { return Value::of_shape(type.shape); }),
            property("ndim", "The number of axes.",
                     [](Type type) -> Value { return Scalar::integer(std::ssize(type.shape)); }),
            property("size", "The number of elements, or None from 2^63 up.",
                     [](Type type) { return count_or_none(try_element_count(type.shape)); }),
            property("dtype", "The type of the elements.",
                     [](Type type) -> Value { return type.dtype; }),
            property(
                "nbytes", "The bytes in all the elements, or None from 2^63 up.",
                [](Type type) { return count_or_none(try_byte_count(type.dtype, type.shape)); }),
            property("layout", "'dense' or 'sparse'.",
                     [](Type type) -> Value { return std::string(to_string(type.layout)); }),
            property("schema", "`[dtype, shape]`.",
                     [](Type type) {
                         return Value::list(
                             {type.dtype, Value::list(Value::of_shape(type.shape).to_list())});
                     }),
            {.name = "len",
             .signature = "x",
             .summary = "The extent of the first axis, or the length of a list, dict or string.",
             .run = run_len},
            {.name = "item",
             .signature = "x, *index",
             .summary = "The only element, or the one at an index, as a Python number.",
             .run = run_item},
            {.name = "array_equal",
             .signature = "a|a1, b|a2, equal_nan=False",
             .summary = "Whether the shapes and all the elements are equal.",
             .run = run_array_equal},
            {.name = "isclose",
             .signature = tolerances,
             .summary = "Where `abs(a - b) <= atol + rtol * abs(b)`, or the two are equal.",
             .run = closeness},
            {.name = "allclose",
             .signature = tolerances,
             .summary = "Whether `isclose` holds everywhere.",
             .run = [](const Call& call) { return holds_everywhere(closeness(call)); }},
        },
    };
}

}  // namespace eindb
