#include "core/value/value.h"

#include <limits>

#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "core/value/node_memory.h"
#include "core/value/object.h"

namespace eindb {
namespace {

[[noreturn]] void refuse_value(const Value& value, std::string_view wanted) {
    fail(ErrorCode::type_error, "expected {}, but got {}", wanted, value.describe());
}

Index index_from(const Scalar& number) {
    constexpr auto largest = static_cast<std::uint64_t>(std::numeric_limits<Index>::max());
    if (number.dtype() == DType::uint64 && number.to_uint64() > largest) {
        fail(ErrorCode::too_large, "{} is too large for an index or a size", to_string(number));
    }
    return number.to_int64();
}

}  // namespace

Scalar python_number(const Scalar& element) {
    const DType dtype = element.dtype();
    if (is_inexact(dtype))
        return element.cast(is_float(dtype) ? DType::float64 : DType::complex128);
    const bool needs_unsigned = dtype == DType::uint64 && element.to_int64() < 0;
    return dtype == DType::boolean || needs_unsigned ? element : element.cast(DType::int64);
}

Value element_value(const Scalar& element) {
    if (is_string(element.dtype())) return std::string(element.text());
    if (is_time(element.dtype())) return full({}, element);
    return python_number(element);
}

Value with_python_text(Value value) {
    const auto* x = value.get<Expr>();
    if (x == nullptr || x->rank() != 0 || !is_string(x->dtype())) return value;
    return element_value(value.to_scalar());
}

Value Value::of_shape(const Shape& shape) {
    std::vector<Value> extents;
    extents.reserve(shape.size());
    for (const Index extent : shape) extents.emplace_back(Scalar::integer(extent));
    return tuple(std::move(extents));
}

std::string Value::describe() const {
    if (const auto* number = get<Scalar>()) {
        if (number->dtype() == DType::boolean) return "a bool";
        if (is_integer(number->dtype())) return "an integer";
        return is_complex(number->dtype()) ? "a complex number" : "a float";
    }
    if (const auto* x = get<Expr>()) return to_string(x->type());
    if (const auto* list = get<List>()) return list->is_tuple ? "a tuple" : "a list";
    if (get<std::string>() != nullptr) return "a string";
    if (get<DType>() != nullptr) return "a dtype";
    if (get<Dict>() != nullptr) return "a dict";
    if (get<Slice>() != nullptr) return "a slice";
    if (get<WideInteger>() != nullptr) return "an integer beyond 64 bits";
    if (const auto* object = get<ObjectPtr>()) return (*object)->describe();
    return is_none() ? "None" : "an ellipsis";
}

std::vector<Expr> Value::to_tensors() const {
    std::vector<Expr> tensors;
    if (const auto* list = get<List>()) {
        const Reservation room = reserve_nodes(list->items->size());
        for (const Value& item : *list->items) {
            const Expr x = item.to_tensor();
            tensors.push_back(cast(x, x.dtype()));
        }
        return tensors;
    }
    const auto* x = get<Expr>();
    if (x == nullptr || x->rank() == 0) refuse_value(*this, "a list of tensors");
    const Reservation room = reserve_nodes(static_cast<std::size_t>(x->shape()[0]));
    for (Index row = 0; row < x->shape()[0]; ++row) tensors.push_back(subscript(*x, {row}));
    return tensors;
}

bool Value::to_bool() const {
    if (const auto* number = get<Scalar>()) return number->to_bool();
    if (const auto* text = get<std::string>()) return !text->empty();
    if (const auto* list = get<List>()) return !list->items->empty();
    if (const auto* dict = get<Dict>()) return !dict->members->empty();
    if (const auto* x = get<Expr>()) {
        if (try_element_count(x->shape()) != 1) {
            fail(ErrorCode::type_error, "the truth value of {} is ambiguous; use .any() or .all()",
                 describe());
        }
        return to_scalar().to_bool();
    }
    return !is_none();
}

Index Value::to_index() const {
    if (get<WideInteger>() != nullptr) {
        fail(ErrorCode::too_large, "{} is too large for an index or a size", describe());
    }
    const auto* number = get<Scalar>();
    const auto* x = get<Expr>();
    if ((number != nullptr && is_integral(number->dtype())) ||
        (x != nullptr && x->rank() == 0 && is_integral(x->dtype()))) {
        return index_from(to_scalar());
    }
    refuse_value(*this, "an integer");
}

double Value::to_double() const {
    const Scalar number = to_scalar();
    if (is_complex(number.dtype())) refuse_value(*this, "a real number");
    return number.real();
}

Scalar Value::to_scalar() const {
    if (const auto* number = get<Scalar>()) return *number;
    if (const auto* wide = get<WideInteger>()) {
        return Scalar::floating(static_cast<double>(wide->value));
    }
    const auto* x = get<Expr>();
    if (x == nullptr || try_element_count(x->shape()) != 1) refuse_value(*this, "a number");
    const std::optional<Scalar> constant = constant_value(*x);
    return constant ? *constant : evaluate(*x).item();
}

std::vector<Index> Value::to_indices() const {
    std::vector<Index> indices;
    if (const auto* list = get<List>()) {
        for (const Value& item : *list->items) indices.push_back(item.to_index());
        return indices;
    }
    const auto* x = get<Expr>();
    if (x == nullptr || x->rank() == 0) return {to_index()};
    // An empty JSON array arrives as float64.
    if (x->shape() == Shape{0}) return indices;
    if (x->rank() != 1 || !is_integral(x->dtype())) refuse_value(*this, "a list of integers");
    if (static_cast<std::size_t>(x->shape()[0]) > settings().max_graph_nodes) {
        fail(ErrorCode::too_large, "{} is too long to be used as a list", describe());
    }
    const Array values = evaluate(*x);
    for (Index i = 0; i < values.size(); ++i) indices.push_back(index_from(values.at({i})));
    return indices;
}

Shape Value::to_shape() const {
    Shape shape = to_indices();
    validate_shape(shape);
    return shape;
}

DType Value::to_dtype() const {
    if (const auto* dtype = get<DType>()) return *dtype;
    if (const auto* name = get<std::string>()) return parse_dtype(*name);
    refuse_value(*this, "a dtype");
}

const std::string& Value::to_text() const {
    if (const auto* text = get<std::string>()) return *text;
    refuse_value(*this, "a string");
}

const std::vector<Value>& Value::to_list() const {
    if (const auto* list = get<List>()) return *list->items;
    refuse_value(*this, "a list");
}

}  // namespace eindb
