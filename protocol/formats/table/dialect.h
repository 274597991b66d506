#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/formats/options.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::table {

/// How one table is written.
struct Dialect {
    char separator = ',';
    /// Empty if the first rows do not tell; then each cell must.
    std::optional<char> decimal;
    /// The cells in a row.
    std::size_t width = 0;
    /// From the header row; empty without one.
    std::vector<std::string> names;
    /// For each column, whether the first rows mostly have text there.
    std::vector<bool> is_text;
    /// Whether the numbers are spelled as a program prints floats, and as no spreadsheet would.
    bool has_printed_floats = false;
};

/// Judges by the first rows, and consumes what is above the data. The separator is one of
/// `separators`, by default the first, or else blanks.
Dialect read_dialect(TextScanner& text, std::string_view separators, const DecodeOptions& options);

/// The separator, if `head` looks like a table at all.
std::optional<char> recognize_table(std::string_view head, std::string_view separators);

}  // namespace eindb::table
