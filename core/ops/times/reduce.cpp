// Reductions and running sums of times.

#include "core/ops/reduce.h"

#include "core/base/axes.h"
#include "core/base/error.h"
#include "core/kernels/times.h"
#include "core/ops/elementwise.h"
#include "core/ops/scan.h"
#include "core/ops/times/counts.h"

namespace eindb {

Expr exact_total(const Expr& durations, const Expr& divisors,
                 const std::function<Expr(const Expr&)>& add_up) {
    return run_time_kernel("total", time_kernels::total_over,
                           {add_up(counts_of(durations)), add_up(counts_as_floats(durations)),
                            cast(divisors, DType::int64)},
                           durations.dtype());
}

Expr reduce_times(const Reduction& reduce, const Expr& times, const Axes& axes, bool keepdims,
                  bool skips_nat) {
    const DType dtype = times.dtype();
    const bool seeks_least = &reduce == &reduction::min || &reduce == &reduction::argmin;
    // NaT has the smallest count and the largest key.
    const bool by_counts = seeks_least != skips_nat;
    const auto extreme = [&] {
        return reduce(by_counts ? counts_of(times) : time_keys(times), axes, keepdims);
    };
    if (&reduce == &reduction::argmin || &reduce == &reduction::argmax) return extreme();
    if (&reduce == &reduction::max && !skips_nat && axes.size() == times.rank()) {
        // Stored blocks know their extreme counts, but not their keys.
        const Expr least = reduction::min(counts_of(times), axes, keepdims);
        const Expr greatest = reduce(counts_of(times), axes, keepdims);
        return from_counts(where(op::eq(least, nat_count()), least, greatest), dtype);
    }
    if (&reduce == &reduction::min || &reduce == &reduction::max) {
        return by_counts ? from_counts(extreme(), dtype) : from_time_keys(extreme(), dtype);
    }
    if (!is_timedelta(dtype) || (&reduce != &reduction::sum && &reduce != &reduction::mean)) {
        fail(ErrorCode::type_error, "{} is not defined for {}", reduce.name, to_string(dtype));
    }
    const Index divisor = reduce.averages ? element_count(pick(times.shape(), axes)) : 1;
    return exact_total(times, number(Scalar::integer(divisor)),
                       [&](const Expr& x) { return sum(x, axes, keepdims); });
}

Expr running_durations(const Expr& durations, std::size_t axis) {
    return exact_total(durations, number(Scalar::integer(1)),
                       [&](const Expr& x) { return cumsum(x, axis); });
}

}  // namespace eindb
