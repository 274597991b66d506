#pragma once

#include <chrono>
#include <cstdint>

namespace eindb::cli {

/// A bar on standard error. It appears only on a terminal, once a transfer has lasted a moment, and
/// leaves no trace.
class ProgressBar {
public:
    ProgressBar() = default;
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    /// `total` is 0 if unknown.
    void update(std::uint64_t done, std::uint64_t total);

private:
    using Clock = std::chrono::steady_clock;

    Clock::time_point start_ = Clock::now();
    Clock::time_point next_draw_ = start_ + std::chrono::milliseconds(500);
    bool drawn_ = false;
};

}  // namespace eindb::cli
