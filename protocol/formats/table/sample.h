#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "protocol/formats/table/cells.h"

namespace eindb::table {

/// `empty` has nothing in it, while `missing` says that it has no value.
enum class CellKind : std::uint8_t { empty, missing, number, text };

CellKind kind_of(const Cell& cell);

/// One of the first records of a table.
struct Record {
    std::string_view text;  ///< With the end of its line.
    std::vector<Cell> cells;
    std::vector<CellKind> kinds;

    std::size_t count(CellKind kind) const;
    bool has_values() const { return count(CellKind::number) + count(CellKind::missing) > 0; }
};

/// The first records of `text`, without blank lines and remarks.
std::vector<Record> sample_records(std::string_view text, char separator);

/// Whichever of `separators` makes the most numbers of `text`; or else blanks, if they split its
/// rows; or else the first.
char detect_separator(std::string_view text, std::string_view separators);

}  // namespace eindb::table
