#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "protocol/formats/text/text_columns.h"

namespace eindb::table {

/// The cells of a table as text, by column, and the line on which each row starts.
class TextTable {
public:
    explicit TextTable(std::size_t width) : width_(width), cells_(width + 1) {}

    /// Takes one cell for each column off the front of `packed`.
    void add_row(std::string_view& packed, Index line);

    Index rows() const { return rows_; }
    const TextColumns& cells() const { return cells_; }
    /// It reads all the rows, so it is for messages.
    Index line_of(Index row) const;

private:
    std::size_t width_;
    /// One more column has the line of each row that does not directly follow the last.
    TextColumns cells_;
    Index rows_ = 0;
    Index last_line_ = 0;
};

}  // namespace eindb::table
