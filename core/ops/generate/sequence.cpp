#include "core/ops/generate/sequence.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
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
        const double length = std::ceil(span / step.real());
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
    const DType working = is_inexact(result) ? compute_dtype(real_dtype(result)) : DType::int64;
    const Scalar difference = is_inexact(result) ? Scalar::floating(second.real() - first.real())
                                                 : wrapped(to_int128(second) - to_int128(first));
    return cast(progression(shape, first.cast(working), difference.cast(working)), result);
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
    const Expr span = full({}, stop.cast(dtype)) - first;
    return first + cast(iota(shape), dtype) * span / number(static_cast<double>(count));
}

Expr linspace(const Expr& start, const Expr& stop, Index count, bool endpoint) {
    if (count < 0) fail(ErrorCode::bad_request, "the number of samples is negative: {}", count);
    const DType given = result_dtype({start, stop});
    const DType dtype = is_inexact(given) ? given : DType::float64;
    const Expr first = cast(with_layout(start, Layout::dense), dtype);
    const Expr last = cast(with_layout(stop, Layout::dense), dtype);

    Shape line(std::max(start.rank(), stop.rank()) + 1, 1);
    line[0] = count;
    const Expr positions = iota(line);
    const Index intervals = std::max<Index>(endpoint ? count - 1 : count, 1);
    const Expr step = (last - first) / number(static_cast<double>(intervals));
    Expr values = cast(positions, dtype) * step + first;
    if (!endpoint || count < 2) return values;
    return where(op::eq(positions, number(Scalar::integer(count - 1))), last, values);
}

Expr eye(Index rows, Index columns, Index offset) {
    validate_shape({rows, columns});
    const Expr shift = number(Scalar::integer(std::clamp(offset, -rows, columns)));
    return op::eq(iota({rows, 1}) + shift, iota({columns}));
}

}  // namespace eindb
