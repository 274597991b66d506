#pragma once

// What the operations on times share, with each other and with the formats.

#include <cstring>
#include <functional>
#include <string_view>

#include "core/ops/times.h"

namespace eindb {

/// The count in an element of a time dtype, which need not be aligned.
inline std::int64_t count_at(const std::byte* element) {
    std::int64_t count = 0;
    std::memcpy(&count, element, sizeof count);
    return count;
}

/// As `convert_time`, but throws `type_error` where that would round down.
std::int64_t exact_count(std::int64_t count, DType from, DType to);

/// NaT's count, as a Python number.
Expr nat_count();

/// The times of `dtype` whose counts a kernel of core/kernels/times.h gives. The operands are
/// broadcast.
Expr run_time_kernel(std::string_view name, Kernel kernel, const Operands& operands, DType dtype);

/// What `add_up` makes of the durations, exactly, over the integers `divisors`.
Expr exact_total(const Expr& durations, const Expr& divisors,
                 const std::function<Expr(const Expr&)>& add_up);

}  // namespace eindb
