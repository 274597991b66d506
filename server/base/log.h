#pragma once

#include <cstdint>
#include <string_view>

/// The server's log, on standard error. Every entry is one line, whatever text it is given.
namespace eindb::log {

/// `format` is "text" or "json"; `level` is "debug", "info", "warning", "error" or "off".
void configure(std::string_view format, std::string_view level);

void debug(std::string_view message);
void info(std::string_view message);
void error(std::string_view message);

/// Holds no header and no query string, so that a secret put in either stays out of the log.
struct RequestEntry {
    std::string_view peer;
    std::string_view method;
    std::string_view path;
    int status = 0;
    std::uint64_t bytes_in = 0;
    std::uint64_t bytes_out = 0;
    double seconds = 0;
    /// The error's code, if the request failed.
    std::string_view error;
    /// The name of its token, if it has one.
    std::string_view author{};
};
void request(const RequestEntry& request);
/// A warning. `program` is the start of the request's program, or empty.
void slow_request(const RequestEntry& request, std::string_view id, std::string_view program);

}  // namespace eindb::log
