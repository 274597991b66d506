#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/formats/table/notation.h"

namespace eindb::table {

/// How one table is written.
struct Dialect {
    Notation notation{};
    /// Empty if the first rows do not tell; then each cell must.
    std::optional<char> decimal{};
    /// The cells in a row.
    std::size_t width = 0;
    /// From the header row; empty without one.
    std::vector<std::string> names{};
    /// For each column, whether the first rows mostly have text there, such as dates or labels.
    std::vector<bool> is_text{};
    /// As `are_printed_floats` says of the first rows.
    bool has_printed_floats = false;
};

}  // namespace eindb::table
