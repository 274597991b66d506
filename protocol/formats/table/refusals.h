#pragma once

// Why a table is refused, and what to do about it. Each function throws a `Misread`. Its advice
// gives a parameter's whole value, and takes a step that no later advice takes back.

#include <string_view>

#include "protocol/formats/table/columns.h"
#include "protocol/formats/table/sample.h"

namespace eindb::table {

/// For a cell in a chosen column that is no number. `row` is the text from the start of its record.
[[noreturn]] void refuse_text(std::string_view cell, std::size_t column, std::string_view row,
                              const Dialect& dialect, const ColumnChoice& choice);

/// For a row of words between the header and the data.
[[noreturn]] void refuse_second_header(const Record& record, const Dialect& dialect,
                                       Index lines_above_it, Index lines_above_data);

/// Refuses a record of several lines that would be rows if its quotes were ordinary characters.
void check_quotes(std::string_view record, const Dialect& dialect);
/// The same for a title or a header, which must not hide even one row.
void check_quotes_above_data(std::string_view record, const Dialect& dialect);

/// Refuses a comment that could be a row whose first cell starts with the comment character.
void check_comment(std::string_view line, const Dialect& dialect, const ColumnChoice& choice);

}  // namespace eindb::table
