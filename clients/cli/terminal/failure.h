#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace eindb::cli {

/// A place in a program or an uploaded text, counted from 1 in lines and characters.
struct TextPosition {
    std::size_t line = 1;
    std::size_t column = 1;
};

/// Ends a command. The message is for the user, as it stands.
class Failure : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The user pressed Ctrl-C, or the process was asked to end.
class Interrupted : public Failure {
public:
    using Failure::Failure;
};

/// The connection failed before a whole answer had come.
class NoAnswer : public Failure {
public:
    using Failure::Failure;
};

/// An error answer from the server.
class Refusal : public Failure {
public:
    Refusal(long status, std::string code, const std::string& message,
            std::optional<TextPosition> place = {})
        : Failure(message), status_(status), code_(std::move(code)), place_(place) {}

    long status() const { return status_; }
    /// Empty if the answer is not eindb's own.
    const std::string& code() const { return code_; }
    const std::optional<TextPosition>& place() const { return place_; }

private:
    long status_;
    std::string code_;
    std::optional<TextPosition> place_;
};

/// "cannot open x.npy: No such file or directory", from `errno`.
Failure system_failure(std::string_view verb, std::string_view path);

/// The refusal's message, then the line of `program` that it points to, with a caret under the
/// place. `numbered` puts the line's number in the margin.
Failure point_into(std::string_view program, const Refusal& refusal, bool numbered);

/// These print to standard error.
void report(const Failure& failure);
void warn(std::string_view message);

}  // namespace eindb::cli
