#include "core/ops/strings.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/parse_number.h"
#include "core/base/strings.h"
#include "core/base/time.h"
#include "core/ops/elementwise.h"
#include "core/ops/mapped.h"

namespace eindb {
namespace {

using Arrays = std::span<const Array>;

std::string_view text_at(const Array& strings, Index i) {
    return string_at(strings.data() + i * item_size(strings.dtype()), strings.dtype());
}

void put_text(const Array& strings, Index i, std::string_view text) {
    put_string(strings.mutable_data() + i * item_size(strings.dtype()), strings.dtype(), text);
}

/// Negative, zero or positive, as `a` comes before, with or after `b`.
Expr string_order(const Expr& a, const Expr& b) {
    return map_elements("compare strings", {a, b}, DType::int8, [](Arrays in, const Array& out) {
        for (Index i = 0, count = out.size(); i < count; ++i) {
            const int order = text_at(in[0], i).compare(text_at(in[1], i));
            out.mutable_data<std::int8_t>()[i] = static_cast<std::int8_t>(std::clamp(order, -1, 1));
        }
    });
}

Expr joined_strings(const Expr& a, const Expr& b) {
    const DType dtype =
        string_dtype(std::min(item_size(a.dtype()) + item_size(b.dtype()), max_string_bytes));
    return map_elements("join strings", {a, b}, dtype, [](Arrays in, const Array& out) {
        std::string text;
        for (Index i = 0, count = out.size(); i < count; ++i) {
            put_text(out, i, text.assign(text_at(in[0], i)).append(text_at(in[1], i)));
        }
    });
}

Expr chosen_strings(const Expr& condition, const Expr& then, const Expr& otherwise) {
    return map_elements("where", {cast(condition, DType::boolean), then, otherwise},
                        promote(then.dtype(), otherwise.dtype()), [](Arrays in, const Array& out) {
                            for (Index i = 0, count = out.size(); i < count; ++i) {
                                put_text(out, i, text_at(in[in[0].data<bool>()[i] ? 1 : 2], i));
                            }
                        });
}

/// Room for the longest text of an element.
std::size_t printed_bytes(DType dtype) {
    if (is_integral(dtype)) return std::min<std::size_t>(4 * item_size(dtype) + 1, 20);
    const bool is_long = is_complex(dtype) || is_timedelta(dtype) ||
                         (is_datetime(dtype) && unit_of(dtype) > TimeUnit::picosecond);
    return is_long ? 64 : 32;
}

/// Empty unless all of `text`, apart from blanks around it, is a `T`.
template <class T>
std::optional<T> number_in(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    return parse_number<T>(text);
}

/// Reads each string as a `T`, which is the element of `widest`, on its way to `dtype`.
template <class T>
Expr parsed_as(const Expr& x, DType widest, DType dtype) {
    return map_elements("read numbers", {x}, widest, [dtype](Arrays in, const Array& out) {
        for (Index i = 0, count = out.size(); i < count; ++i) {
            const std::string_view text = text_at(in[0], i);
            std::optional<T> value = number_in<T>(text);
            if (is_timedelta(dtype) && spells_not_a_time(text)) value = static_cast<T>(not_a_time);
            if (!value) {
                fail(ErrorCode::type_error, "cannot read \"{:.100}\" as {}", text,
                     to_string(dtype));
            }
            out.mutable_data<T>()[i] = *value;
        }
    });
}

}  // namespace

std::optional<Expr> apply_to_strings(const ElementwiseOp& op, const Operands& operands) {
    if (operands.size() < 2) return std::nullopt;
    const Expr& a = operands[operands.size() - 2];
    const Expr& b = operands.back();
    if (!is_string(a.dtype()) || !is_string(b.dtype())) return std::nullopt;
    if (&op == &op::where) return chosen_strings(operands[0], a, b);
    if (&op == &op::add) return joined_strings(a, b);
    if (op.typing == typing::test) return op(string_order(a, b), number(Scalar::integer(0)));
    return std::nullopt;
}

Expr widen_strings(const Expr& x, DType dtype) {
    if (x.dtype() >= dtype) return x;
    return map_elements("widen strings", {x}, dtype, dense::copy_strings);
}

Expr has_text(const Expr& x) { return op::ne(x, full({}, Scalar::string(""))); }

Expr to_strings(const Expr& x) {
    const DType dtype = string_dtype(printed_bytes(x.dtype()));
    return map_elements("print", {x}, dtype, [](Arrays in, const Array& out) {
        const DType from = in[0].dtype();
        for (Index i = 0, count = out.size(); i < count; ++i) {
            put_text(out, i, to_string(Scalar::load(from, in[0].data() + i * item_size(from))));
        }
    });
}

Expr parse_numbers(const Expr& x, DType dtype) {
    if (is_float(dtype)) return cast(parsed_as<double>(x, DType::float64, dtype), dtype);
    if (dtype == DType::uint64) return parsed_as<std::uint64_t>(x, dtype, dtype);
    if (is_complex(dtype)) fail(ErrorCode::type_error, "strings are not read as complex numbers");
    return convert(parsed_as<std::int64_t>(x, DType::int64, dtype), dtype);
}

}  // namespace eindb
