#include "clients/cli/interactive/prompt.h"

#include <fmt/format.h>

#include <optional>

#include "clients/cli/terminal/text.h"

namespace eindb::cli {

namespace {

/// False at the end of the input.
bool add_line(std::string& entry, LineReader& reader, std::string_view prompt) {
    const auto line = reader.read(fmt::format("{:>{}}", "... ", prompt.size()));
    if (line) entry += "\n" + *line;
    return line.has_value();
}

}  // namespace

void converse(LineReader& reader, std::string_view prompt,
              const std::function<bool(const std::string&)>& respond,
              bool (*continues)(std::string_view)) {
    std::size_t failures = 0;
    while (true) {
        bool is_responding = false;
        const auto finish = [&](std::string entry) {
            while (true) {
                while (continues != nullptr && continues(entry) &&
                       add_line(entry, reader, prompt)) {
                }
                try {
                    is_responding = true;
                    return trim(entry).empty() || respond(entry);
                } catch (const Unfinished&) {
                    is_responding = false;
                    if (!add_line(entry, reader, prompt)) throw;
                }
            }
        };
        try {
            const std::optional<std::string> line = reader.read(prompt);
            if (!line || !finish(*line)) break;
        } catch (const Interrupted& interrupted) {
            if (!reader.is_interactive()) throw;
            if (is_responding) report(interrupted);
        } catch (const Failure& failure) {
            report(failure);
            ++failures;
        }
    }
    if (failures > 0 && !reader.is_interactive()) {
        throw Failure(fmt::format("{} of the commands failed", failures));
    }
}

}  // namespace eindb::cli
