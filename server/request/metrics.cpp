#include "server/request/metrics.h"

#include <fmt/format.h>

#include <algorithm>

namespace eindb::server {

void MetricsPage::gauge(std::string_view name, std::string_view help, double value) {
    declare(name, "gauge", help);
    sample(name, "", value);
}

void MetricsPage::counter(std::string_view name, std::string_view help, double value) {
    declare(name, "counter", help);
    sample(name, "", value);
}

void MetricsPage::declare(std::string_view name, std::string_view type, std::string_view help) {
    text_ += fmt::format("# HELP eindb_{0} {1}\n# TYPE eindb_{0} {2}\n", name, help, type);
}

void MetricsPage::sample(std::string_view name, std::string_view labels, double value) {
    text_ += fmt::format("eindb_{}{} {}\n", name, labels, value);
}

void RequestMetrics::record(std::string_view route, const log::RequestEntry& request) {
    const auto bucket = std::lower_bound(bounds.begin(), bounds.end(), request.seconds);
    const std::lock_guard lock(mutex_);
    PerRoute& counts = routes_[route];
    ++counts.by_status[request.status];
    ++counts.by_duration[bucket - bounds.begin()];
    counts.seconds += request.seconds;
    bytes_in_ += request.bytes_in;
    bytes_out_ += request.bytes_out;
}

void RequestMetrics::write(MetricsPage& page) const {
    const std::lock_guard lock(mutex_);
    page.declare("requests_total", "counter", "Finished requests.");
    for (const auto& [route, counts] : routes_) {
        for (const auto& [status, count] : counts.by_status) {
            page.sample("requests_total",
                        fmt::format(R"({{route="{}",status="{}"}})", route, status), count);
        }
    }

    page.declare("request_seconds", "histogram", "From a request's header to its last byte.");
    for (const auto& [route, counts] : routes_) {
        std::uint64_t total = 0;
        for (std::size_t i = 0; i < counts.by_duration.size(); ++i) {
            total += counts.by_duration[i];
            const std::string bound = i < bounds.size() ? fmt::format("{}", bounds[i]) : "+Inf";
            page.sample("request_seconds_bucket",
                        fmt::format(R"({{route="{}",le="{}"}})", route, bound), total);
        }
        const std::string labels = fmt::format(R"({{route="{}"}})", route);
        page.sample("request_seconds_sum", labels, counts.seconds);
        page.sample("request_seconds_count", labels, total);
    }

    page.counter("received_bytes_total", "Bytes in the bodies of requests.", bytes_in_);
    page.counter("sent_bytes_total", "Bytes in the bodies of responses.", bytes_out_);
}

}  // namespace eindb::server
