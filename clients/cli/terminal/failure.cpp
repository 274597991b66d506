#include "clients/cli/terminal/failure.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "clients/cli/terminal/text.h"

namespace eindb::cli {

Failure system_failure(std::string_view verb, std::string_view path) {
    const std::string reason = std::generic_category().message(errno);
    return Failure(fmt::format("cannot {} {}: {}", verb, path, reason));
}

Failure point_into(std::string_view program, const Refusal& refusal, bool numbered) {
    const auto lines = split(program, '\n');
    const auto& place = refusal.place();
    if (!place || place->line > lines.size()) return Failure(refusal.what());

    const std::string_view line = lines[place->line - 1];
    const std::string number = numbered ? fmt::format("{} | ", place->line) : "";
    const std::size_t indent = display_width(printable(first_characters(line, place->column - 1)));
    return Failure(fmt::format("{}\n  {}{}\n  {:{}}^", refusal.what(), number, printable(line), "",
                               number.size() + indent));
}

void report(const Failure& failure) {
    std::fflush(stdout);
    fmt::print(stderr, "error: {}\n", failure.what());
}

void warn(std::string_view message) { fmt::print(stderr, "warning: {}\n", printable(message)); }

}  // namespace eindb::cli
