#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <stop_token>

namespace eindb::storage {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// The moment `delay` from now, or very far off if that does not fit.
inline Clock::time_point deadline_after(Seconds delay) {
    constexpr Seconds century(3e9);
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::min(century, delay));
}

/// Sleeps, but wakes as soon as a stop is requested. Returns false if one was.
inline bool pause_for(Seconds delay, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_until(lock, stop, deadline_after(delay),
                                             [] { return false; });
    return !stop.stop_requested();
}

/// The time as commits and tokens record it: since 1970, UTC.
inline std::int64_t now_in_microseconds() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

}  // namespace eindb::storage
