#pragma once

// What a request's parameters say about a table. Each function throws `bad_request`.

#include <string_view>

#include "protocol/formats/base/options.h"
#include "protocol/formats/table/dialect.h"

namespace eindb::table {

char stated_separator(std::string_view name);

/// The notation and the decimal mark, with defaults for what `options` do not say.
Dialect stated_dialect(const TableOptions& options);

/// Refuses a stated quote or comment character that already has another job.
void check_distinct_marks(const Notation& notation);

}  // namespace eindb::table
