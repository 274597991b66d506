#pragma once

// The cells of a table, as people and spreadsheets write them.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace eindb::table {

/// As a separator, a space stands for any run of spaces and tabs.
inline constexpr char blanks = ' ';

inline constexpr std::size_t max_columns = 1U << 20U;

struct Cell {
    std::string_view text;  ///< Without the quotes and blanks around it.
    const char* next;       ///< Where the next cell starts, or for the last, where its line ends.
    bool is_last;
    bool is_quoted = false;
    bool is_unclosed = false;  ///< The quote runs on past the end; the cell is then its first line.
};

const char* skip_padding(const char* text, const char* end, char separator);

/// The cell whose `text` ends at `stop`, if a separator or the end of the line follows.
std::optional<Cell> cell_ending_at(std::string_view text, const char* stop, const char* end,
                                   char separator);

Cell scan_cell(const char* text, const char* end, char separator);

/// Removes one record from `text`, with the end of its line, and returns its cells.
std::vector<Cell> take_record(std::string_view& text, char separator);

/// The text of a cell that names something: in UTF-8, and with doubled quotes undone.
std::string cell_name(const Cell& cell);

/// Whether the line that `text` starts with is a remark, not a row that starts with "#N/A" or
/// "#12".
bool is_remark(std::string_view text, char separator);

/// "NA", "n/a", "null" and their kin.
bool is_missing(std::string_view cell);

/// Whether text looks meant as a value rather than a name: "$5", "1.5x", "?", "#DIV/0!".
bool is_spoiled_value(std::string_view cell);

/// The cell as C would spell it, if it is a number where `decimal` is the decimal mark. Thousands
/// may be grouped, and true and false are 1 and 0.
std::optional<std::string> plain_number(std::string_view cell, char decimal);

/// The two parts of "(1+2j)", "1-2i" or "2j".
std::optional<std::pair<std::string_view, std::string_view>> complex_parts(std::string_view cell);

}  // namespace eindb::table
