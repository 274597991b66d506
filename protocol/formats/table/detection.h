#pragma once

#include <string_view>

#include "protocol/formats/base/options.h"
#include "protocol/formats/base/table_report.h"
#include "protocol/formats/table/dialect.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::table {

/// Judges by the first rows what `options` leave open, consumes what is above the data, and notes
/// that in `report`. The separator is one of `separators`, by default the first, or else blanks.
Dialect read_dialect(TextScanner& text, std::string_view separators, const DecodeOptions& options,
                     Reading reading, TableReport& report);

/// Whether `head` looks like a table, and not like a tns file.
bool recognize_table(std::string_view head, std::string_view separators);

}  // namespace eindb::table
