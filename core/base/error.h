#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace eindb {

/// The stable codes of the public API. The server maps each to an HTTP status.
enum class ErrorCode : std::uint8_t {
    bad_request,
    syntax_error,
    shape_mismatch,
    type_error,
    index_error,
    unauthorized,
    forbidden,
    not_found,
    method_not_allowed,
    conflict,
    cancelled,
    version_gone,
    precondition_failed,
    too_large,
    non_finite,
    division_by_zero,
    singular_matrix,
    assertion_failed,
    corrupt_data,
    commit_unknown,
    internal,
    not_implemented,
    busy,
    timeout,
    disk_full,
};

std::string_view to_string(ErrorCode code);

/// A place in a program or an uploaded text, counted from 1.
struct Position {
    std::int64_t line = 1;
    std::int64_t column = 1;
};

/// Bad input or failed I/O. It ends the request.
class Error : public std::runtime_error {
public:
    Error(ErrorCode code, const std::string& message, std::optional<Position> position = {})
        : std::runtime_error(message), code_(code), position_(position) {}

    ErrorCode code() const { return code_; }
    const std::optional<Position>& position() const { return position_; }

    /// Keeps a position that is already known, since the innermost is the most exact.
    void locate(Position position) { position_ = position_.value_or(position); }

private:
    ErrorCode code_;
    std::optional<Position> position_;
};

/// Out of line, so that each use of `fail` stays small.
[[noreturn]] void throw_error(ErrorCode code, const std::string& message);

template <class... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<const Args&...> format,
                       const Args&... args) {
    throw_error(code, fmt::format(format, args...));
}

/// Guards against our own bugs: throws `internal`, naming the broken `expectation`.
inline void ensure(bool holds, std::string_view expectation) {
    if (!holds) [[unlikely]] {
        fail(ErrorCode::internal, "internal error: expected that {}", expectation);
    }
}

}  // namespace eindb
