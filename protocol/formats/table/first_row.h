#pragma once

// Signs that rows of numbers are not what they seem.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "protocol/formats/table/dialect.h"
#include "protocol/formats/table/sample.h"

namespace eindb::table {

/// Columns may be named by numbers: years, wavelengths, or 0, 1, 2 as pandas names them. This says
/// what sets the first of `rows` apart from the others in such a way, as words for a message; it is
/// empty if nothing does. `stored_names` are those of the tensor that the rows will extend.
std::optional<std::string_view> sign_of_header(std::span<const Record> rows, const Dialect& dialect,
                                               std::span<const std::string> stored_names);

/// Whether `rows` of two cells are likely to be numbers with decimal commas. Without a single name
/// above them, that takes a sign such as "-0,5", or "1,005" beside "2,5".
bool could_be_one_column(std::span<const Record> rows, bool is_under_one_name);

/// Whether `rows` start as pandas writes a frame without names: ",0,1" above the row "0".
bool has_numbered_header(std::span<const Record> rows);

}  // namespace eindb::table
