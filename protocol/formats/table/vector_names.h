#pragma once

#include <string>
#include <vector>

#include "protocol/formats/base/table_report.h"
#include "protocol/formats/table/columns.h"

namespace eindb::table {

/// The header's name for a column, or else its number.
std::string column_label(const Dialect& dialect, std::size_t column);

/// Distinct names that tensors can have, for the chosen columns. Each that is not the header's own
/// adds a warning to `report`.
std::vector<std::string> vector_names(const Dialect& dialect, const ColumnChoice& choice,
                                      TableReport& report);

}  // namespace eindb::table
