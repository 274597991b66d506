#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace eindb::cli {

/// A bar on standard error. It appears only on a terminal, once a request has lasted a moment, and
/// leaves no trace.
class ProgressBar {
public:
    ProgressBar() = default;
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { clear(); }

    bool is_due() const;
    void clear();

    /// `total` is 0 if unknown.
    void update(std::uint64_t done, std::uint64_t total);
    /// Draws what the server says of a request, in place of bytes.
    void show_work(bool is_waiting, std::string_view pass, std::optional<double> share);

private:
    using Clock = std::chrono::steady_clock;

    double seconds() const;
    void draw(const std::string& line);

    Clock::time_point start_ = Clock::now();
    Clock::time_point next_draw_ = start_ + std::chrono::milliseconds(500);
    bool drawn_ = false;
};

}  // namespace eindb::cli
