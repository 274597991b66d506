#pragma once

#include <cstdint>
#include <ctime>

namespace eindb {

/// Monotonic nanoseconds, good to a few milliseconds and cheap enough for inner loops.
inline std::int64_t coarse_now() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return std::int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

}  // namespace eindb
