#include <algorithm>

#include "core/base/error.h"
#include "core/base/utf8.h"
#include "core/ops/elementwise.h"
#include "core/ops/reduce.h"
#include "core/ops/view.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

Value count_or_none(std::optional<Index> count) {
    return count ? Value(Scalar::integer(*count)) : Value();
}

Value run_size(const Call& call) {
    const Expr x = call.tensor("x");
    Shape extents;
    for (const std::size_t axis : call.axes("axis", x.rank())) extents.push_back(x.shape()[axis]);
    return count_or_none(try_element_count(extents));
}

Value run_len(const Call& call) {
    const Value x = with_python_text(call["x"]);
    if (const auto* list = x.get<List>()) return Scalar::integer(std::ssize(*list->items));
    if (const auto* dict = x.get<Dict>()) return Scalar::integer(std::ssize(*dict->members));
    if (const auto* text = x.get<std::string>()) {
        return Scalar::integer(static_cast<Index>(character_count(*text)));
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
    return element_value(Value(element).to_scalar());
}

Expr holds_nowhere(const Expr& condition) {
    return op::logical_not(reduction::any(condition, all_axes(condition.rank())));
}

/// Unlike equality, this is sparse where the operands are. Two NaNs do not differ if the call's
/// `equal_nan` says so.
Expr unequal(const Call& call, const Expr& a, const Expr& b) {
    Expr differs = op::ne(a, b);
    if (!call["equal_nan"].to_bool() || is_string(a.dtype())) return differs;
    const Expr both_nan = op::logical_and(op::isnan(a), op::isnan(b));
    return op::logical_xor(differs, both_nan);
}

Value run_array_equal(const Call& call) {
    const Expr a = call.tensor("a");
    const Expr b = call.tensor("b");
    if (a.shape() != b.shape()) return Scalar::boolean(false);
    return holds_nowhere(unequal(call, a, b));
}

/// Where `isclose` is false. Every step maps zeros to zero, so that sparse operands stay sparse.
Expr far_apart(const Call& call) {
    const Expr a = call.tensor("a");
    const Expr given = call.tensor("b");
    const Expr b = cast(given, result_dtype({given.is_weak() ? a : given, given, number(1.0)}));
    const Expr differs = unequal(call, a, b);
    const auto tolerance_for = [&](const Expr& reference, const Expr& absolute) {
        const Expr relative = call.tensor("rtol") * op::abs(reference);
        return cast(differs, relative.dtype()) * absolute + relative;
    };
    const Expr gap = op::abs(a - b);
    const Expr tolerance = tolerance_for(b, call.tensor("atol"));
    // Where the tolerance overflows, a quarter of the gap does not.
    const Expr quarter = number(0.25);
    const Expr exceeds_in_quarters =
        op::gt(op::abs(a * quarter - b * quarter),
               tolerance_for(b * quarter, call.tensor("atol") * quarter));
    const Expr exceeds = where(op::isinf(tolerance), exceeds_in_quarters, op::gt(gap, tolerance));
    // The sums are of bools, and so mean "or".
    const Expr unordered = op::isnan(gap) + op::isnan(tolerance);
    return differs * (exceeds + unordered + op::isinf(b));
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
            {.name = "size",
             .signature = "x|a, axis=None",
             .summary = "The number of elements, in all or along some axes; None from 2^63 up.",
             .is_property = true,
             .run = run_size},
            property("dtype", "The type of the elements.",
                     [](Type type) -> Value { return type.dtype; }),
            property("nbytes",
                     "The bytes in all the elements, or None for strings and from 2^63 up.",
                     [](Type type) {
                         if (is_string(type.dtype)) return Value();
                         return count_or_none(try_byte_count(type.dtype, type.shape));
                     }),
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
             .summary = "The only element, or the one at an index, as a Python number or string.",
             .gives = Gives::other,
             .run = run_item},
            {.name = "array_equal",
             .signature = "a|a1, b|a2, equal_nan=False",
             .summary = "Whether the shapes and all the elements are equal.",
             .gives = Gives::other,
             .run = run_array_equal},
            {.name = "isclose",
             .signature = tolerances,
             .summary = "Where `abs(a - b) <= atol + rtol * abs(b)`, or the two are equal.",
             .run = [](const Call& call) { return op::logical_not(far_apart(call)); }},
            {.name = "allclose",
             .signature = tolerances,
             .summary = "Whether `isclose` holds everywhere.",
             .gives = Gives::other,
             .run = [](const Call& call) { return holds_nowhere(far_apart(call)); }},
        },
    };
}

}  // namespace eindb
