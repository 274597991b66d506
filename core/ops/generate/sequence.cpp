#include "core/ops/generate/sequence.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/float_limits.h"
#include "core/ops/elementwise/scaling.h"
#include "core/ops/elementwise/typing.h"
#include "core/ops/generate/generated.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// Holds any int64 or uint64, and any difference of two.
using Int128 = __int128;

Int128 to_int128(const Scalar& value) {
    return is_unsigned(value.dtype()) ? Int128{value.to_uint64()} : value.to_int64();
}

/// The low 64 bits, which is all that wrapping arithmetic needs.
Scalar wrapped(Int128 value) { return Scalar::integer(static_cast<std::int64_t>(value)); }

/// first + i * step, computed in their dtype.
Expr progression(const Shape& shape, const Scalar& first, const Scalar& step) {
    Expr values = cast(iota(shape), first.dtype());
    if (step.real() != 1 || step.imag() != 0) values = values * full({}, step);
    return first.to_bool() || step.real() < 0 ? values + full({}, first) : values;
}

/// The progression of floats that begins with these two. Its reach from the first may overflow
/// though no element does, but then half of it fits.
Expr float_progression(const Shape& shape, double first, double second, DType dtype) {
    const auto scaled_by = [&](double factor) {
        return progression(shape, Scalar::floating(first * factor).cast(dtype),
                           Scalar::floating(second * factor - first * factor).cast(dtype));
    };
    const double reach = std::abs(second - first) * static_cast<double>(shape[0]);
    return reach > largest_finite(dtype) ? scaled_by(0.5) * number(2.0) : scaled_by(1);
}

Index arange_length(const Scalar& start, const Scalar& stop, const Scalar& step, bool integral) {
    if (!step.to_bool()) fail(ErrorCode::division_by_zero, "the step is zero");
    if (integral) {
        const int direction = step.real() < 0 ? -1 : 1;
        const Int128 span = (to_int128(stop) - to_int128(start)) * direction;
        if (span <= 0) return 0;
        const Int128 length = (span - 1) / (to_int128(step) * direction) + 1;
        if (length <= std::numeric_limits<Index>::max()) return static_cast<Index>(length);
    } else {
        const double span = stop.real() - start.real();
        const double half_span = stop.real() / 2 - start.real() / 2;
        const double length =
            std::ceil(std::isinf(span) ? half_span / step.real() * 2 : span / step.real());
        if (std::isnan(length)) {
            fail(ErrorCode::bad_request, "cannot count from {} to {} in steps of {}",
                 to_string(start), to_string(stop), to_string(step));
        }
        if (length <= 0) return span != 0 && (span < 0) == (step.real() < 0) ? 1 : 0;
        if (length < 0x1p63) return static_cast<Index>(length);
    }
    fail(ErrorCode::too_large, "from {} to {} in steps of {} makes 2^63 elements or more",
         to_string(start), to_string(stop), to_string(step));
}

/// What to scale by so that `span` does not overflow, and its steps do not underflow.
Expr factor_for_steps(const Expr& span, double steps) {
    const Expr least = number(smallest_normal(span.dtype()) * steps);
    const Expr is_tiny = op::logical_and(op::lt(op::abs(span), least), span);
    return where(op::isinf(span), number(0.5), factor_where(is_tiny, 0x1p90, span.dtype()));
}

}  // namespace

Expr iota(const Shape& shape) {
    return generated("iota", DType::int64, shape, 1, dense::write_positions);
}

Expr iota_along(const Shape& shape, std::size_t axis) {
    Shape line(shape.size(), 1);
    line[axis] = shape[axis];
    return iota(line);
}

Expr arange(const Scalar& start, const Scalar& stop, const Scalar& step,
            std::optional<DType> dtype) {
    const DType given = promote(promote(start.dtype(), stop.dtype()), step.dtype());
    if (is_complex(given)) fail(ErrorCode::type_error, "the ends and the step must be real");
    const bool integral =
        !is_float(start.dtype()) && !is_float(stop.dtype()) && !is_float(step.dtype());
    const DType result = dtype.value_or(promote(given, DType::int64));
    const Shape shape{arange_length(start, stop, step, integral)};
    if (result == DType::boolean && shape[0] > 2) {
        fail(ErrorCode::type_error, "a bool range has at most 2 elements, not {}", shape[0]);
    }

    // NumPy converts the first two elements to the dtype, and steps by their difference.
    const Int128 next = integral ? to_int128(start) + to_int128(step) : 0;
    if (!is_inexact(result) && integral) {
        if (is_integer(result) && shape[0] > 0 && !holds_integer(result, start)) {
            fail(ErrorCode::type_error, "{} does not fit {}", to_string(start), to_string(result));
        }
        return cast(progression(shape, start.cast(DType::int64), step.cast(DType::int64)), result);
    }
    const Scalar first = start.cast(result);
    const Scalar second =
        Scalar::floating(integral ? static_cast<double>(next) : start.real() + step.real())
            .cast(result);
    if (shape[0] <= 1) return full(shape, first);
    if (is_inexact(result)) {
        const DType working = compute_dtype(real_dtype(result));
        return cast(float_progression(shape, first.real(), second.real(), working), result);
    }
    const Scalar difference = wrapped(to_int128(second) - to_int128(first));
    return cast(progression(shape, first.cast(DType::int64), difference), result);
}

Expr spread(const Shape& shape, const Scalar& start, const Scalar& stop) {
    validate_shape(shape);
    const Index count = std::max<Index>(element_count(shape), 1);
    if (!is_inexact(start.dtype()) && !is_inexact(stop.dtype())) {
        const Int128 span = to_int128(stop) - to_int128(start);
        if (span % count == 0) {
            return progression(shape, start.cast(DType::int64), wrapped(span / count));
        }
    }
    const DType dtype = promote(promote(start.dtype(), stop.dtype()), DType::float64);
    const Expr first = full({}, start.cast(dtype));
    const Expr last = full({}, stop.cast(dtype));
    const Expr steps = number(static_cast<double>(count));
    const Expr factor = factor_where(op::isinf((last - first) * steps), 0x1p-64, dtype);
    const Expr span = last * factor - first * factor;
    return (first * factor + cast(iota(shape), dtype) * span / steps) / factor;
}

Expr linspace(const Expr& start, const Expr& stop, Index count, bool endpoint) {
    if (count < 0) fail(ErrorCode::bad_request, "the number of samples is negative: {}", count);
    const DType given = result_dtype({start, stop});
    const DType dtype = is_inexact(given) ? given : DType::float64;
    const DType working = compute_dtype(dtype);
    const Expr first = cast(with_layout(start, Layout::dense), working);
    const Expr last = cast(with_layout(stop, Layout::dense), working);

    Shape line(std::max(start.rank(), stop.rank()) + 1, 1);
    line[0] = count;
    const Expr positions = iota(line);
    const auto intervals = static_cast<double>(std::max<Index>(endpoint ? count - 1 : count, 1));
    const Expr factor = factor_for_steps(last - first, intervals);
    const Expr step = (last * factor - first * factor) / number(intervals);
    const Expr values = (cast(positions, working) * step + first * factor) * op::reciprocal(factor);
    if (!endpoint || count < 2) return cast(values, dtype);
    return cast(where(op::eq(positions, number(Scalar::integer(count - 1))), last, values), dtype);
}

Expr eye(Index rows, Index columns, Index offset) {
    validate_shape({rows, columns});
    const Expr shift = number(Scalar::integer(std::clamp(offset, -rows, columns)));
    return op::eq(iota({rows, 1}) + shift, iota({columns}));
}

}  // namespace eindb
