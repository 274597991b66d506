// NumPy's elementwise functions of times, and its `arange`.

#include "core/base/error.h"
#include "core/base/time.h"
#include "core/kernels/times.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/times/counts.h"
#include "core/plan/plan.h"

namespace eindb {
namespace {

Expr is_nat(const Expr& times) { return op::eq(counts_of(times), nat_count()); }

/// Two operands in their common dtype.
struct TimePair {
    Expr a;
    Expr b;

    DType dtype() const { return a.dtype(); }
    Expr has_nat() const { return op::logical_or(is_nat(a), is_nat(b)); }
    Expr on_counts(const ElementwiseOp& op) const { return op(counts_of(a), counts_of(b)); }
};

std::optional<TimePair> time_pair(const Expr& first, const Expr& second) {
    const Expr a = as_dates_beside(first, second.dtype());
    const Expr b = as_dates_beside(second, first.dtype());
    const std::optional<DType> dtype = try_promote(a.dtype(), b.dtype());
    if (!dtype || !is_time(*dtype)) return std::nullopt;
    return TimePair{cast(a, *dtype), cast(b, *dtype)};
}

bool is_duration(const Expr& x) { return is_timedelta(x.dtype()) || is_integral(x.dtype()); }

/// Dates plus or minus durations, in the finer of their units.
Expr shifted(const ElementwiseOp& op, Kernel kernel, const Expr& dates, const Expr& durations) {
    const Expr steps = cast(durations, timedelta_dtype(TimeUnit::generic));
    const DType dtype = promote(dates.dtype(), datetime_dtype(unit_of(steps.dtype())));
    const DType step_dtype = timedelta_dtype(unit_of(dtype));
    if (!try_promote(steps.dtype(), step_dtype)) {
        fail(ErrorCode::type_error, "{} has no fixed length, so it cannot move {}",
             to_string(steps.dtype()), to_string(dates.dtype()));
    }
    return run_time_kernel(op.name, kernel, {cast(dates, dtype), cast(steps, step_dtype)}, dtype);
}

std::optional<Expr> sum_or_difference(const ElementwiseOp& op, const Expr& a, const Expr& b) {
    const bool adds = &op == &op::add;
    const Kernel kernel = adds ? time_kernels::add : time_kernels::subtract;
    if (is_datetime(a.dtype()) && is_duration(b)) return shifted(op, kernel, a, b);
    if (adds && is_datetime(b.dtype()) && is_duration(a)) return shifted(op, kernel, b, a);
    const std::optional<TimePair> pair = time_pair(a, b);
    if (!pair || (adds && is_datetime(pair->dtype()))) return std::nullopt;
    return run_time_kernel(op.name, kernel, {pair->a, pair->b},
                           timedelta_dtype(unit_of(pair->dtype())));
}

/// Durations times or over real numbers.
std::optional<Expr> scaled(const ElementwiseOp& op, const Expr& durations, const Expr& factors) {
    const bool is_whole = is_integral(factors.dtype());
    if (!is_timedelta(durations.dtype()) || !(is_whole || is_float(factors.dtype()))) {
        return std::nullopt;
    }
    using namespace time_kernels;
    const Kernel kernel = &op == &op::mul ? (is_whole ? times_integer : times_float)
                                          : (is_whole ? over_integer : over_float);
    const Expr numbers = convert(factors, is_whole ? DType::int64 : DType::float64);
    return run_time_kernel(op.name, kernel, {durations, numbers}, durations.dtype());
}

/// `/`, `//` and `%` of two timedeltas.
Expr divided(const ElementwiseOp& op, const TimePair& pair) {
    if (&op == &op::div) return counts_as_floats(pair.a) / counts_as_floats(pair.b);
    const Expr zero = number(Scalar::integer(0));
    const Expr divisors = counts_of(pair.b);
    if (&op == &op::floor_divide) {
        return op(where(pair.has_nat(), zero, counts_of(pair.a)), divisors);
    }
    const Expr is_undefined = op::logical_or(pair.has_nat(), op::eq(divisors, zero));
    const Expr rest = op(counts_of(pair.a), where(is_undefined, nat_count(), divisors));
    return from_counts(where(is_undefined, nat_count(), rest), pair.dtype());
}

/// NaT has the smallest count and the largest key, so the choice between those decides its fate.
Expr extreme_time(const ElementwiseOp& end, const TimePair& pair, bool keeps_nat) {
    if ((&end == &op::minimum) == keeps_nat) return from_counts(pair.on_counts(end), pair.dtype());
    return from_time_keys(end(time_keys(pair.a), time_keys(pair.b)), pair.dtype());
}

std::optional<Expr> of_one_time(const ElementwiseOp& op, const Expr& x) {
    if (&op == &op::isnan) return is_nat(x);
    if (&op == &op::isfinite) return op::logical_not(is_nat(x));
    if (&op == &op::isinf) return full(x.shape(), Scalar::boolean(false));
    if (&op == &op::real) return x;
    if (!is_timedelta(x.dtype())) return std::nullopt;
    // The negative of the smallest int64 is itself.
    if (&op == &op::negative || &op == &op::positive || &op == &op::abs || &op == &op::sign) {
        return from_counts(op(counts_of(x)), x.dtype());
    }
    return std::nullopt;
}

std::optional<Expr> of_two_times(const ElementwiseOp& op, const Expr& a, const Expr& b) {
    if (&op == &op::add || &op == &op::sub) return sum_or_difference(op, a, b);
    if (&op == &op::mul) return is_time(a.dtype()) ? scaled(op, a, b) : scaled(op, b, a);
    const bool divides = &op == &op::div || &op == &op::floor_divide;
    if (divides && is_numeric(b.dtype())) return scaled(op, a, b);

    const std::optional<TimePair> pair = time_pair(a, b);
    if (!pair) return std::nullopt;
    if ((divides || &op == &op::mod) && is_timedelta(a.dtype()) && is_timedelta(b.dtype())) {
        return divided(op, *pair);
    }
    if (&op == &op::ne) return op::logical_or(pair->on_counts(op), pair->has_nat());
    if (op.typing == typing::test) {
        return op::logical_and(pair->on_counts(op), op::logical_not(pair->has_nat()));
    }
    if (&op == &op::minimum || &op == &op::maximum) return extreme_time(op, *pair, true);
    if (&op == &op::fmin) return extreme_time(op::minimum, *pair, false);
    if (&op == &op::fmax) return extreme_time(op::maximum, *pair, false);
    return std::nullopt;
}

Scalar range_count(const Expr& x) {
    if (x.rank() != 0)
        fail(ErrorCode::type_error, "expected one time, not {}", to_string(x.type()));
    const std::int64_t count = evaluate(x).item().to_int64();
    if (count == not_a_time) fail(ErrorCode::bad_request, "a range cannot be made from NaT");
    return Scalar::integer(count);
}

}  // namespace

std::optional<Expr> apply_to_times(const ElementwiseOp& op, const Operands& operands) {
    if (operands.size() == 1) return of_one_time(op, operands[0]);
    if (operands.size() == 2) return of_two_times(op, operands[0], operands[1]);
    const auto pair = &op == &op::where ? time_pair(operands[1], operands[2]) : std::nullopt;
    if (!pair) return std::nullopt;
    const Expr condition = cast(operands[0], DType::boolean);
    return from_counts(where(condition, counts_of(pair->a), counts_of(pair->b)), pair->dtype());
}

Expr time_range(Expr start, Expr stop, const Expr& step, std::optional<DType> dtype) {
    const DType any_date = datetime_dtype(TimeUnit::generic);
    start = as_dates_beside(start, any_date);
    stop = as_dates_beside(stop, any_date);
    if (is_datetime(start.dtype()) && is_duration(stop)) stop = start + stop;
    if (is_datetime(stop.dtype()) && !is_datetime(start.dtype())) {
        fail(ErrorCode::type_error, "a range of dates needs a date to start from");
    }
    if (!is_duration(step)) {
        fail(ErrorCode::type_error, "the step is a timedelta or an integer, not {}",
             to_string(step.dtype()));
    }
    DType result = dtype.value_or(any_date);
    if (!is_time(result)) fail(ErrorCode::type_error, "times do not make {}", to_string(result));
    if (unit_of(result) == TimeUnit::generic) {
        const Expr steps = cast(step, timedelta_dtype(TimeUnit::generic));
        const DType found = promote((start + steps).dtype(), stop.dtype());
        result = dtype ? promote(*dtype, found) : found;
    }
    const Scalar stride = range_count(convert(step, timedelta_dtype(unit_of(result))));
    return from_counts(arange(range_count(cast(start, result)), range_count(cast(stop, result)),
                              stride, DType::int64),
                       result);
}

}  // namespace eindb
