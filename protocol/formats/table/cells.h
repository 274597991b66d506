#pragma once

// Splitting the text of a table into records and cells.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/formats/table/notation.h"

namespace eindb::table {

inline constexpr std::size_t max_columns = 1U << 20U;

struct Cell {
    std::string_view text;  ///< Without the quotes and blanks around it.
    const char* next;       ///< Where the next cell starts, or for the last, where its line ends.
    bool is_last;
    bool is_quoted = false;
    bool is_unclosed = false;  ///< The quote runs on past the end; the cell is then its first line.
    std::string_view quoted{};  ///< All that is between the quotes, if it has any.
};

const char* skip_padding(const char* text, const char* end, char separator);

/// The cell whose `text` ends at `stop`, if a separator or the end of the line follows.
std::optional<Cell> cell_ending_at(std::string_view text, const char* stop, const char* end,
                                   char separator);

/// A comment that follows a number ends its line, as in NumPy's loadtxt, unless it could be cells.
Cell scan_cell(const char* text, const char* end, const Notation& notation);

/// Removes one record from `text`, with the end of its line, and returns its cells.
std::vector<Cell> take_record(std::string_view& text, const Notation& notation);

/// The text of a cell that names something: in UTF-8, and with doubled quotes undone.
std::string cell_name(const Cell& cell, const Notation& notation);

/// The same for a string, which keeps the blanks inside its quotes.
std::string cell_string(const Cell& cell, const Notation& notation);

/// The items of a parameter such as `columns=`, which has commas between and may quote them.
std::vector<std::string> split_list(std::string_view list);

/// Whether the line that `text` starts with is a comment, not a row that starts with "#N/A" or
/// "#12".
bool is_comment(std::string_view text, const Notation& notation);

/// The `RecordCut` for a table, in which a quoted cell may hold the end of a line.
std::size_t whole_records(std::string_view text, const Notation& notation);

}  // namespace eindb::table
