#pragma once

#include <optional>
#include <span>

#include "protocol/formats/table/dialect.h"
#include "protocol/formats/table/sample.h"

namespace eindb::table {

struct TableStart {
    /// The record that names the columns, if any.
    const Record* header;
    /// The first record of the data; past the last, if there is none.
    std::size_t start;
};

/// Tells titles, header and data apart among the first records. Throws a `Misread` where a row
/// could be either and `has_header` does not say.
TableStart find_start(std::span<const Record> records, const Dialect& dialect,
                      std::optional<bool> has_header);

}  // namespace eindb::table
