#pragma once

// Why a table is refused, and what to do about it. A refusal is a `Misread`. Its advice
// gives a parameter's whole value, and takes a step that no later advice takes back.

#include <string_view>

#include "protocol/formats/table/columns.h"
#include "protocol/formats/table/sample.h"

namespace eindb::table {

/// For a cell in a chosen column that is no number. `row` is the text from the start of its record.
[[noreturn]] void refuse_text(std::string_view cell, std::size_t column, std::string_view row,
                              const Dialect& dialect, const ColumnChoice& choice);

/// A clause to add to a refusal, if the `line` could have a comment that was not taken for one.
std::string comment_advice(std::string_view line, const Notation& notation);

/// For a row of words or signs between the header and the data.
[[noreturn]] void refuse_second_header(const Record& record, const Dialect& dialect,
                                       Index lines_above_it, std::size_t rows_under_header);

/// Refuses a record of several lines that would be rows if its quotes were ordinary characters.
void check_quotes(std::string_view record, const Dialect& dialect);
/// The same for a title or a header, which must not hide even one row.
void check_quotes_above_data(std::string_view record, const Dialect& dialect);

/// Refuses a comment that could be a row whose first cell starts with the comment character.
void check_comment(std::string_view line, const Dialect& dialect, const ColumnChoice& choice);

}  // namespace eindb::table
