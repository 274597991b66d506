#include "protocol/formats/table/text_table.h"

namespace eindb::table {

void TextTable::add_row(std::string_view& packed, Index line) {
    for (std::size_t column = 0; column < width_; ++column) cells_.add(column, unpack_text(packed));
    cells_.add(width_, line == last_line_ + 1 ? "" : std::to_string(line));
    last_line_ = line;
    ++rows_;
}

Index TextTable::line_of(Index row) const {
    Index line = 0;
    cells_.for_each(width_, [&](std::string_view stated) {
        if (row-- >= 0) line = stated.empty() ? line + 1 : std::stoll(std::string(stated));
    });
    return line;
}

}  // namespace eindb::table
