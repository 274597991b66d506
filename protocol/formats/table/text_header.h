#pragma once

// The header of a table in which numbers cannot tell names from data.

#include "protocol/formats/table/header.h"

namespace eindb::table {

/// Whether the table is read as strings or times, or by column and has no column of numbers.
bool is_mostly_text(std::span<const Record> records, const Dialect& dialect);

/// As `find_start`. The first full row is the header, unless it has a time as the next row does.
/// A matrix of strings has none unless the request says so, or it has the stored names.
TableStart find_start_among_text(const TextScanner& text, std::string_view sample,
                                 std::span<const Record> records, const Dialect& dialect,
                                 const DecodeOptions& options);

}  // namespace eindb::table
