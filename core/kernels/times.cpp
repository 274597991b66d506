#include "core/kernels/times.h"

#include <cmath>
#include <cstdint>

#include "core/base/error.h"
#include "core/base/time.h"

namespace eindb::time_kernels {
namespace {

using Count = std::int64_t;

[[noreturn]] void refuse_overflow() {
    fail(ErrorCode::type_error, "a time is out of the range of its dtype; use a coarser unit");
}

Count checked(__int128 value) {
    if (value <= not_a_time || value > std::numeric_limits<Count>::max()) refuse_overflow();
    return static_cast<Count>(value);
}

Count truncated(double value) {
    if (!std::isfinite(value)) return not_a_time;
    if (std::abs(value) >= 0x1p63) refuse_overflow();
    return static_cast<Count>(value);
}

/// `combine` never sees NaT as its first argument.
template <class Second, class Combine>
void each_pair(const void* const* operands, void* out, std::size_t count, Combine combine) {
    const auto* first = static_cast<const Count*>(operands[0]);
    const auto* second = static_cast<const Second*>(operands[1]);
    auto* results = static_cast<Count*>(out);
    for (std::size_t i = 0; i < count; ++i) {
        results[i] = first[i] == not_a_time ? not_a_time : combine(first[i], second[i]);
    }
}

}  // namespace

void add(const void* const* operands, void* out, std::size_t count) {
    each_pair<Count>(operands, out, count,
                     [](__int128 a, Count b) { return b == not_a_time ? b : checked(a + b); });
}

void subtract(const void* const* operands, void* out, std::size_t count) {
    each_pair<Count>(operands, out, count,
                     [](__int128 a, Count b) { return b == not_a_time ? b : checked(a - b); });
}

void times_integer(const void* const* operands, void* out, std::size_t count) {
    each_pair<Count>(operands, out, count, [](__int128 a, Count b) { return checked(a * b); });
}

void times_float(const void* const* operands, void* out, std::size_t count) {
    each_pair<double>(operands, out, count,
                      [](Count a, double b) { return truncated(static_cast<double>(a) * b); });
}

void over_integer(const void* const* operands, void* out, std::size_t count) {
    each_pair<Count>(operands, out, count,
                     [](Count a, Count b) { return b == 0 ? not_a_time : a / b; });
}

void over_float(const void* const* operands, void* out, std::size_t count) {
    each_pair<double>(operands, out, count,
                      [](Count a, double b) { return truncated(static_cast<double>(a) / b); });
}

void total_over(const void* const* operands, void* out, std::size_t count) {
    const auto* wrapped = static_cast<const Count*>(operands[0]);
    const auto* rough = static_cast<const double*>(operands[1]);
    const auto* divisors = static_cast<const Count*>(operands[2]);
    auto* results = static_cast<Count*>(out);
    constexpr __int128 lap = __int128{1} << 64U;
    for (std::size_t i = 0; i < count; ++i) {
        const double laps = std::round((rough[i] - static_cast<double>(wrapped[i])) * 0x1p-64);
        results[i] = std::isnan(laps) || divisors[i] == 0
                         ? not_a_time
                         : checked((wrapped[i] + static_cast<Count>(laps) * lap) / divisors[i]);
    }
}

}  // namespace eindb::time_kernels
