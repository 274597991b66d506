#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/formats/base/options.h"
#include "protocol/formats/table/dialect.h"
#include "protocol/formats/table/sample.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::table {

/// Where the data starts, and what names its columns.
struct TableStart {
    std::optional<Record> header;
    /// The sampled records of the data.
    std::span<const Record> rows;
    /// The end of the titles, the header and the units.
    const char* body;
    /// About the guesses that could be wrong.
    std::vector<std::string> warnings{};
};

/// Moves the start past the rows that `units=` counts. Throws `bad_request`.
void skip_units(TableStart& start, Index count);

/// Tells titles, header and data apart among the `records` of `sample`, which `text` is showing.
/// A line that could be data is left in the body, or else a warning or a `Misread` names the
/// parameter that settles it.
TableStart find_start(const TextScanner& text, std::string_view sample,
                      std::span<const Record> records, const Dialect& dialect,
                      const DecodeOptions& options);

}  // namespace eindb::table
