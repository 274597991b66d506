#include <array>

#include "core/base/error.h"
#include "core/base/time.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/elementwise_node.h"
#include "core/ops/strings.h"
#include "core/ops/times.h"

namespace eindb {
namespace {

class CastNode final : public ElementwiseNode {
public:
    CastNode(std::string_view verb, Kernel kernel, const Expr& x, DType dtype)
        : ElementwiseNode(kernel, dtype, Unfilled::computed, {x}), verb_(verb) {}

    std::string describe() const override {
        return std::string(verb_).append(" to ").append(to_string(type().dtype));
    }
    int cost() const override { return 1; }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        return cast(grad, inputs()[0].dtype());
    }

private:
    std::string_view verb_;
};

Expr cast_within_its_kind(const Expr& x, DType dtype, Inexact inexact) {
    const DType from = x.dtype();
    if (dtype == DType::boolean) return is_time(from) ? cast(counts_of(x), dtype) : has_text(x);
    if (is_string(from) && is_string(dtype)) return widen_strings(x, dtype);
    if (is_integral(from) && is_timedelta(dtype))
        return from_counts(convert(x, DType::int64), dtype);
    if (is_time(from) && is_time(dtype) && is_datetime(from) == is_datetime(dtype)) {
        return in_unit(x, dtype, inexact);
    }
    if (is_numeric(dtype)) refuse_non_numeric(from);
    fail(ErrorCode::type_error, "expected {}, but got {}", to_string(dtype), to_string(from));
}

Expr convert_time_or_string(const Expr& x, DType dtype) {
    const DType from = x.dtype();
    if (is_datetime(dtype) && is_string(from)) return parse_dates(x, dtype, Inexact::refuse);
    if (is_timedelta(dtype) && is_string(from)) return parse_numbers(x, dtype);
    if (is_datetime(dtype) && is_integral(from)) {
        if (unit_of(dtype) == TimeUnit::generic) refuse_time("a number", dtype);
        return from_counts(convert(x, DType::int64), dtype);
    }
    // An empty list is float64 for want of values.
    if (from == DType::float64 && try_element_count(x.shape()) == 0) {
        return full(x.shape(), Scalar::zero(dtype));
    }
    if (!try_promote(from, dtype) || is_numeric(dtype)) {
        fail(ErrorCode::type_error, "cannot store {} as {}; convert it with astype",
             to_string(from), to_string(dtype));
    }
    return cast_within_its_kind(x, dtype, Inexact::refuse);
}

}  // namespace

Expr cast(const Expr& x, DType dtype) {
    if (x.dtype() == dtype && !x.is_weak()) return x;
    if (!is_numeric(x.dtype()) || !is_numeric(dtype)) {
        return cast_within_its_kind(x, dtype, Inexact::round_down);
    }
    // A constant such as `zeros(3)` may be the target of a gradient, and must stay in the graph.
    const bool passes_gradient = !x.is_weak() && is_inexact(x.dtype()) && is_inexact(dtype);
    if (const auto value = constant_value(x); value && !passes_gradient) {
        return full(x.shape(), value->cast(dtype));
    }
    return make_node<CastNode>("cast", cast_kernel(x.dtype(), dtype), x, dtype);
}

Expr convert(const Expr& x, DType dtype) {
    if (!is_numeric(x.dtype()) || !is_numeric(dtype)) return convert_time_or_string(x, dtype);
    if (promote(x.dtype(), dtype) == dtype) return cast(x, dtype);
    const Kernel kernel = convert_kernel(x.dtype(), dtype);
    if (!x.is_weak()) return make_node<CastNode>("convert", kernel, x, dtype);

    const Scalar value = *constant_value(x);
    const void* operand = value.bytes();
    alignas(8) std::array<std::byte, max_item_size> converted{};
    kernel(&operand, converted.data(), 1);
    return full({}, Scalar::load(dtype, converted.data()));
}

}  // namespace eindb
