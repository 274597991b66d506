// Numbers, strings and nested lists as tensors: NumPy's `array`.

#include <cmath>
#include <cstring>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/base/strings.h"
#include "core/base/time.h"
#include "core/ops/astype.h"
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
    /// Whether the items must be converted one by one: tensors, None, or a mixture of kinds.
    bool is_mixed = false;
    /// How many numbers, strings and tensors there are.
    std::size_t parts = 0;

    /// Follows the first items down; `check` then holds every other item to that shape.
    LiteralSurvey(const Value& root, std::optional<DType> wanted) : wanted_(wanted) {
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
        } else if (const auto* text = value.get<std::string>()) {
            if (depth != shape.size()) refuse("a string", depth);
            include(string_dtype(text->size()));
        } else if (const auto* x = value.get<Expr>()) {
            if (x->shape() != shape_from(depth)) refuse(value.describe(), depth);
            include(x->dtype());
            is_mixed = true;
        } else if (value.is_none() && wanted_ && is_time(*wanted_)) {
            if (depth != shape.size()) refuse("None", depth);
            include(*wanted_);
            is_mixed = true;
        } else {
            fail(ErrorCode::type_error,
                 "a tensor holds numbers, times or strings, but this list holds {}",
                 value.describe());
        }
    }

    Shape shape_from(std::size_t depth) const {
        return {shape.begin() + static_cast<std::ptrdiff_t>(depth), shape.end()};
    }

    void include(DType found) {
        const std::optional<DType> common = try_promote(dtype.value_or(found), found);
        if (!common && !wanted_) {
            fail(ErrorCode::type_error, "the list holds both {} and {}; give a dtype for all",
                 to_string(*dtype), to_string(found));
        }
        // Each item is printed in its own dtype: 1 stays "1" beside 1.5.
        const bool prints_apart =
            wanted_ && is_string(*wanted_) && !same_dtype(dtype.value_or(found), found);
        is_mixed = is_mixed || !common || prints_apart;
        dtype = common.value_or(found);
        ++parts;
    }

    [[noreturn]] void refuse(std::string_view found, std::size_t depth) const {
        fail(ErrorCode::shape_mismatch,
             "the list is ragged: at depth {} it has {} where earlier items have shape {}", depth,
             found, to_string(shape_from(depth)));
    }

    std::optional<DType> wanted_;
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

std::byte* write_elements(const Value& value, DType dtype, std::byte* out) {
    check_job();
    if (is_python_number(value)) {
        std::memcpy(out, as_element(value.to_scalar(), dtype).bytes(), item_size(dtype));
        return out + item_size(dtype);
    }
    if (const auto* text = value.get<std::string>()) {
        put_string(out, dtype, *text);
        return out + item_size(dtype);
    }
    for (const Value& item : value.to_list()) out = write_elements(item, dtype, out);
    return out;
}

Array allocate_literal(DType dtype, const Shape& shape) {
    const auto bytes = static_cast<std::size_t>(byte_count(dtype, shape));
    if (bytes < least_reserved_literal) return Array::allocate(dtype, shape);
    return Array::over(dtype, shape,
                       allocate_buffer(Reservation::require(bytes, "a tensor made from a list")));
}

Expr literal_tensor(const Value& list, std::optional<DType> wanted) {
    const LiteralSurvey survey(list, wanted);
    const DType dtype = wanted.value_or(survey.dtype.value_or(DType::float64));
    if (survey.is_mixed) {
        const Reservation room = reserve_nodes(survey.parts);
        std::vector<Expr> rows;
        for (const Value& item : list.to_list()) rows.push_back(item.to_tensor(dtype));
        return stack(rows, 0);
    }
    const DType given = survey.dtype.value_or(dtype);
    const DType written = is_numeric(given) && is_numeric(dtype) ? dtype : given;
    Array array = allocate_literal(written, survey.shape);
    write_elements(list, written, array.mutable_data());
    return astype(leaf(std::move(array)), dtype);
}

}  // namespace

Expr Value::to_tensor() const {
    if (const auto* x = get<Expr>()) return *x;
    if (is_python_number(*this)) return number(to_scalar());
    if (const auto* text = get<std::string>()) return full({}, Scalar::string(*text));
    if (get<List>() != nullptr) return literal_tensor(*this, std::nullopt);
    fail(ErrorCode::type_error, "expected a tensor, but got {}", describe());
}

Expr Value::to_tensor(DType dtype) const {
    if (is_python_number(*this) && is_numeric(dtype)) {
        return full({}, as_element(to_scalar(), dtype));
    }
    if (is_none() && is_time(dtype)) return full({}, Scalar::time(dtype, not_a_time));
    if (get<List>() != nullptr) return literal_tensor(*this, dtype);
    return astype(to_tensor(), dtype);
}

}  // namespace eindb
