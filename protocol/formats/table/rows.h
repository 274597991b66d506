#pragma once

#include <string_view>
#include <vector>

#include "core/tensor/array.h"
#include "protocol/formats/table/dialect.h"

namespace eindb::table {

struct ParsedRows {
    /// The kept columns in the file's order, flat.
    Array values;
    /// Rows of bare separators after the last with a value. They may be NaN, or mere padding.
    Index empty_rows_after = 0;
};

/// Parses whole records. `kept` says of each column whether it is wanted. Throws a `Misread`.
ParsedRows parse_rows(std::string_view text, const Dialect& dialect, const std::vector<bool>& kept,
                      DType dtype);

/// The `RecordCut` for records, in which a quoted cell may hold the end of a line.
std::size_t whole_records(std::string_view text, char separator);

}  // namespace eindb::table
