#pragma once

// The first records of a table, by which the rest is judged.

#include <span>
#include <string_view>
#include <vector>

#include "protocol/formats/table/cells.h"
#include "protocol/formats/table/spelling.h"

namespace eindb::table {

/// One line of a table, or several where a quoted cell holds the end of a line.
struct Record {
    std::string_view text;  ///< With the end of its line.
    std::vector<Cell> cells;
    std::vector<CellKind> kinds;

    /// Removes the record that `text` starts with.
    static Record take(std::string_view& text, const Notation& notation);

    std::size_t count(CellKind kind) const;
    std::size_t filled() const { return cells.size() - count(CellKind::empty); }
    bool has_values() const { return count(CellKind::number) + count(CellKind::missing) > 0; }
    /// Whether it has a cell for each column, and text only in the columns that hold text.
    bool fits(const std::vector<bool>& is_text) const;
};

/// The first records of `text`, without blank lines and comments.
std::vector<Record> sample_records(std::string_view text, const Notation& notation);

/// Whichever of `separators` makes the most numbers of `text`; or else blanks, if they split its
/// rows; or else the first. The separator in `notation` is ignored.
char detect_separator(std::string_view text, std::string_view separators, Notation notation);

/// The same where cells may hold any text, separators included: the one that splits the most rows
/// alike. Blanks separate only what is mostly numbers, or is split alike throughout.
char detect_separator_among_text(std::string_view text, std::string_view separators,
                                 Notation notation);

/// Whether the numbers among `cells` are spelled as a program prints floats, and as no spreadsheet
/// would: that saves 2 for 2.0, and at most 15 digits.
bool are_printed_floats(std::span<const std::string_view> cells, char decimal);

}  // namespace eindb::table
