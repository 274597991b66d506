#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/formats/table/columns.h"

namespace eindb::table {

/// How many lines of some kind a piece of text has, and where the first few start.
struct LineStarts {
    Index count = 0;
    std::vector<const char*> first{};
};

struct ParsedRows {
    std::string_view text;
    /// The chosen columns of each row, flat.
    Array values;
    /// Comments, and runs of separators too short to be rows.
    LineStarts skipped;
    /// Rows of bare separators after the last with a value, which may be NaN or mere padding. Among
    /// texts, all those that are taken for padding.
    LineStarts empty_rows_after;
    /// Where the last row with a value starts, if there is one.
    const char* last_row = nullptr;

    /// In place of `values`, unless the table is read as numbers: the chosen cells as packed texts,
    /// in the file's order, and where each row starts.
    std::string texts{};
    std::vector<const char*> starts{};
};

/// Parses whole records, as numbers of `dtype` if the dialect reads those. Throws a `Misread`.
ParsedRows parse_rows(std::string_view text, const Dialect& dialect, const ColumnChoice& choice,
                      DType dtype);

}  // namespace eindb::table
