// Numbers and nested lists as tensors: NumPy's `array`.

#include <cmath>
#include <cstring>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/typing.h"
#include "core/ops/view.h"
#include "core/value/node_memory.h"
#include "core/value/value.h"

namespace eindb {
namespace {

/// Smaller literals cost no more than the graph nodes that hold them.
constexpr std::size_t least_reserved_literal = 1024;

/// What a walk over nested lists found.
struct LiteralSurvey {
    Shape shape;
    std::optional<DType> dtype;
    bool has_tensors = false;
    /// How many numbers and tensors there are.
    std::size_t parts = 0;

    /// Follows the first items down; `check` then holds every other item to that shape.
    explicit LiteralSurvey(const Value& root) {
        const Value* value = &root;
        while (const auto* list = value->get<List>()) {
            shape.push_back(std::ssize(*list->items));
            if (list->items->empty()) break;
            value = &list->items->front();
        }
        if (const auto* x = value->get<Expr>()) {
            shape.insert(shape.end(), x->shape().begin(), x->shape().end());
        }
        validate_shape(shape);
        check(root, 0);
    }

private:
    void check(const Value& value, std::size_t depth) {
        check_job();
        if (const auto* list = value.get<List>()) {
            if (depth == shape.size() || std::ssize(*list->items) != shape[depth]) {
                refuse(fmt::format("a list of {}", list->items->size()), depth);
            }
            if (list->items->empty() && depth + 1 != shape.size()) refuse("an empty list", depth);
            for (const Value& item : *list->items) check(item, depth + 1);
        } else if (is_python_number(value)) {
            if (depth != shape.size()) refuse("a number", depth);
            include(value.to_scalar().dtype());
        } else if (const auto* x = value.get<Expr>()) {
            if (x->shape() != shape_from(depth)) refuse(value.describe(), depth);
            include(x->dtype());
            has_tensors = true;
        } else {
            fail(ErrorCode::type_error, "a tensor holds numbers, but this list holds {}",
                 value.describe());
        }
    }

    Shape shape_from(std::size_t depth) const {
        return {shape.begin() + static_cast<std::ptrdiff_t>(depth), shape.end()};
    }

    void include(DType found) {
        dtype = dtype ? promote(*dtype, found) : found;
        ++parts;
    }

    [[noreturn]] void refuse(std::string_view found, std::size_t depth) const {
        fail(ErrorCode::shape_mismatch,
             "the list is ragged: at depth {} it has {} where earlier items have shape {}", depth,
             found, to_string(shape_from(depth)));
    }
};

bool fits_integer(const Scalar& number, DType dtype) {
    if (is_float(number.dtype())) {
        const int bits = static_cast<int>(item_size(dtype)) * 8;
        const double end = std::ldexp(1.0, is_signed(dtype) ? bits - 1 : bits);
        const double whole = std::trunc(number.real());
        return whole < end && whole >= (is_signed(dtype) ? -end : 0.0);
    }
    return holds_integer(dtype, number);
}

/// A float loses its fraction, as in NumPy, but nothing wraps.
Scalar as_element(const Scalar& number, DType dtype) {
    if (number.dtype() == dtype) return number;
    const bool loses_imaginary =
        is_complex(number.dtype()) && !is_complex(dtype) && dtype != DType::boolean;
    if (loses_imaginary || (is_integer(dtype) && !fits_integer(number, dtype))) {
        fail(ErrorCode::type_error, "{} does not fit {}", to_string(number), to_string(dtype));
    }
    return number.cast(dtype);
}

std::byte* write_numbers(const Value& value, DType dtype, std::byte* out) {
    check_job();
    if (is_python_number(value)) {
        std::memcpy(out, as_element(value.to_scalar(), dtype).bytes(), item_size(dtype));
        return out + item_size(dtype);
    }
    for (const Value& item : value.to_list()) out = write_numbers(item, dtype, out);
    return out;
}

Array allocate_literal(DType dtype, const Shape& shape) {
    const auto bytes = static_cast<std::size_t>(byte_count(dtype, shape));
    if (bytes < least_reserved_literal) return Array::allocate(dtype, shape);
    return Array::over(dtype, shape,
                       allocate_buffer(Reservation::require(bytes, "a tensor made from a list")));
}

Expr literal_tensor(const Value& list, std::optional<DType> wanted) {
    const LiteralSurvey survey(list);
    const DType dtype = wanted.value_or(survey.dtype.value_or(DType::float64));
    if (survey.has_tensors) {
        const Reservation room = reserve_nodes(survey.parts);
        std::vector<Expr> rows;
        for (const Value& item : list.to_list()) rows.push_back(item.to_tensor(dtype));
        return stack(rows, 0);
    }
    Array array = allocate_literal(dtype, survey.shape);
    write_numbers(list, dtype, array.mutable_data());
    return leaf(std::move(array));
}

}  // namespace

Expr Value::to_tensor() const {
    if (const auto* x = get<Expr>()) return *x;
    if (is_python_number(*this)) return number(to_scalar());
    if (get<List>() != nullptr) return literal_tensor(*this, std::nullopt);
    fail(ErrorCode::type_error, "expected a tensor, but got {}", describe());
}

Expr Value::to_tensor(DType dtype) const {
    if (is_python_number(*this)) return full({}, as_element(to_scalar(), dtype));
    if (get<List>() != nullptr) return literal_tensor(*this, dtype);
    return cast(to_tensor(), dtype);
}

}  // namespace eindb
