#include "server/base/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <string>

#include "protocol/formats/json/data.h"

namespace eindb::log {
namespace {

bool writes_json = false;

/// JSON may leave U+0080 to U+009F as they are, but some terminals take them for commands.
std::string quoted_for_terminal(std::string_view message) {
    std::string quoted;
    for (const char letter : json_string(message)) {
        const auto byte = static_cast<unsigned char>(letter);
        if (quoted.ends_with('\xC2') && byte < 0xA0) {
            quoted.pop_back();
            quoted += fmt::format("\\u{:04x}", byte);
        } else {
            quoted += letter;
        }
    }
    return quoted;
}

void write_message(spdlog::level::level_enum level, std::string_view message) {
    const std::string quoted = quoted_for_terminal(message);
    if (writes_json) {
        spdlog::log(level, "\"message\":{}", quoted);
    } else {
        spdlog::log(level, "{}", quoted.substr(1, quoted.size() - 2));
    }
}

/// Bounded, and percent-encoded wherever a terminal or a JSON reader could take it for more.
std::string printable(std::string_view text) {
    std::string result;
    for (const unsigned char byte : text.substr(0, 1024)) {
        if (byte <= ' ' || byte >= 0x7f || byte == '"' || byte == '\\') {
            result += fmt::format("%{:02X}", byte);
        } else {
            result += static_cast<char>(byte);
        }
    }
    return result.empty() ? "-" : result;
}

}  // namespace

void configure(std::string_view format, std::string_view level) {
    writes_json = format == "json";
    spdlog::set_default_logger(spdlog::stderr_logger_mt("eindb"));
    spdlog::set_level(spdlog::level::from_str(std::string(level)));
    spdlog::set_pattern(writes_json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})"
                                    : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                        spdlog::pattern_time_type::utc);
}

void debug(std::string_view message) { write_message(spdlog::level::debug, message); }
void info(std::string_view message) { write_message(spdlog::level::info, message); }
void error(std::string_view message) { write_message(spdlog::level::err, message); }

void request(const RequestEntry& request) {
    if (!spdlog::should_log(spdlog::level::info)) return;
    const std::string method = printable(request.method);
    const std::string path = printable(request.path);
    if (writes_json) {
        spdlog::info(R"("peer":"{}","method":"{}","path":"{}","status":{},"bytes_in":{},)"
                     R"("bytes_out":{},"seconds":{:.6f},"error":{},"author":{})",
                     request.peer, method, path, request.status, request.bytes_in,
                     request.bytes_out, request.seconds,
                     request.error.empty() ? "null" : json_string(request.error),
                     request.author.empty() ? "null" : json_string(request.author));
    } else {
        spdlog::info("{} {} {} {} in={} out={} {:.1f}ms{}{}{}{}", request.peer, method, path,
                     request.status, request.bytes_in, request.bytes_out, request.seconds * 1000,
                     request.error.empty() ? "" : " ", request.error,
                     request.author.empty() ? "" : " author=", request.author);
    }
}

void slow_request(const RequestEntry& request, std::string_view id, std::string_view program) {
    write_message(spdlog::level::warn,
                  fmt::format("slow request {}: {} {} from {} took {:.1f} s{}{}", id,
                              printable(request.method), printable(request.path), request.peer,
                              request.seconds, program.empty() ? "" : ": ", program));
}

}  // namespace eindb::log
