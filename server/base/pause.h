#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace eindb::server {

/// Sleeps, but wakes as soon as a stop is requested.
inline void pause_for(std::chrono::duration<double> delay, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, delay, [] { return false; });
}

}  // namespace eindb::server
