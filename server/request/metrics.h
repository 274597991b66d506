#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "server/base/log.h"

namespace eindb::server {

/// A page in Prometheus's text format. Names get the prefix `eindb_`.
class MetricsPage {
public:
    void gauge(std::string_view name, std::string_view help, double value);
    void counter(std::string_view name, std::string_view help, double value);

    /// For a metric with several samples. `labels` is as in `{route="query"}`.
    void declare(std::string_view name, std::string_view type, std::string_view help);
    void sample(std::string_view name, std::string_view labels, double value);

    const std::string& text() const { return text_; }

private:
    std::string text_;
};

/// Counts finished requests. Callable from any thread.
class RequestMetrics {
public:
    /// `route` is the id of a route, and outlives this object.
    void record(std::string_view route, const log::RequestEntry& request);
    void write(MetricsPage& page) const;

private:
    static constexpr std::array bounds{0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1,
                                       0.25,   1.0,     2.5,   10.0,   60.0, 600.0};

    struct PerRoute {
        std::map<int, std::uint64_t> by_status;
        /// The last counts the requests that passed every bound.
        std::array<std::uint64_t, bounds.size() + 1> by_duration{};
        double seconds = 0;
    };

    mutable std::mutex mutex_;
    std::map<std::string_view, PerRoute> routes_;
    std::uint64_t bytes_in_ = 0;
    std::uint64_t bytes_out_ = 0;
};

}  // namespace eindb::server
