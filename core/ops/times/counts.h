#pragma once

// What the operations on times share.

#include <functional>
#include <string_view>

#include "core/ops/times.h"

namespace eindb {

/// NaT's count, as a Python number.
Expr nat_count();

/// The times of `dtype` whose counts a kernel of core/kernels/times.h gives. The operands are
/// broadcast.
Expr run_time_kernel(std::string_view name, Kernel kernel, const Operands& operands, DType dtype);

/// What `add_up` makes of the durations, exactly, over the integers `divisors`.
Expr exact_total(const Expr& durations, const Expr& divisors,
                 const std::function<Expr(const Expr&)>& add_up);

}  // namespace eindb
