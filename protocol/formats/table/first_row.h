#pragma once

// Signs that rows of numbers are not what they seem.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "protocol/formats/base/options.h"
#include "protocol/formats/table/dialect.h"
#include "protocol/formats/table/sample.h"

namespace eindb::table {

/// What sets a first row apart from the others as a header would be.
struct HeaderSign {
    std::string_view words;
    /// Ordinary data can show a weak sign, but hardly a strong one.
    bool is_strong = false;
};

/// Columns may be named by numbers: years, wavelengths, or 0, 1, 2 as pandas names them.
std::optional<HeaderSign> sign_of_header(std::span<const Record> rows, const Dialect& dialect,
                                         const DecodeOptions& options);

/// Whether `rows` of two cells are likely to be numbers with decimal commas. Without a single name
/// above them, that takes a sign such as "-0,5", or "1,005" beside "2,5".
bool could_be_one_column(std::span<const Record> rows, bool is_under_one_name);

/// Whether the row has a number that would name no column: NaN, or one with all its digits.
bool has_computed_value(const Record& row);

/// Whether `rows` start as pandas writes a frame without names: ",0,1" above the row "0".
bool has_numbered_header(std::span<const Record> rows);

}  // namespace eindb::table
