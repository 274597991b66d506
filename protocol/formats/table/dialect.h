#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/formats/table/notation.h"

namespace eindb::table {

/// What a table is read as.
enum class Reading : std::uint8_t {
    numbers,  ///< One matrix, in which text is a fault.
    strings,  ///< One matrix, in which any row could be data.
    times,    ///< One matrix of dates or durations.
    columns,  ///< A vector of any kind for each column.
};

/// How one table is written.
struct Dialect {
    Reading reading = Reading::numbers;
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
