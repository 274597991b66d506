#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "clients/cli/terminal/failure.h"
#include "clients/cli/terminal/line_reader.h"

namespace eindb::cli {

/// An entry has had no effect, and may succeed with another line.
class Unfinished : public Failure {
public:
    using Failure::Failure;
};

/// Passes each entry that is not blank to `respond`, until that returns false or the input ends.
/// An entry takes further lines while `continues` holds for it, or `respond` throws `Unfinished`.
///
/// A failure is reported and the loop goes on. If the input is not a terminal, the command as a
/// whole then fails at the end, and Ctrl-C ends it at once.
void converse(LineReader& reader, std::string_view prompt,
              const std::function<bool(const std::string&)>& respond,
              bool (*continues)(std::string_view) = nullptr);

}  // namespace eindb::cli
