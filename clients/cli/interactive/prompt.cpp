#include "clients/cli/interactive/prompt.h"

#include <fmt/core.h>

#include <optional>

#include "clients/cli/terminal/failure.h"
#include "clients/cli/terminal/text.h"

namespace eindb::cli {

namespace {

std::optional<std::string> read_entry(LineReader& reader, std::string_view prompt,
                                      bool (*continues)(std::string_view)) {
    std::optional<std::string> entry = reader.read(prompt);
    while (entry && continues != nullptr && continues(*entry)) {
        const auto line = reader.read(fmt::format("{:>{}}", "... ", prompt.size()));
        if (!line) break;
        *entry += "\n" + *line;
    }
    return entry;
}

}  // namespace

void converse(LineReader& reader, std::string_view prompt,
              const std::function<bool(const std::string&)>& respond,
              bool (*continues)(std::string_view)) {
    std::size_t failures = 0;
    while (true) {
        std::optional<std::string> entry;
        try {
            entry = read_entry(reader, prompt, continues);
            if (!entry || (!trim(*entry).empty() && !respond(*entry))) break;
        } catch (const Interrupted& interrupted) {
            if (!reader.is_interactive()) throw;
            if (entry) report(interrupted);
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
