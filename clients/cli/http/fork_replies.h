#pragma once

// The answers about differences, forks and merges, parsed as in replies.h.

#include <cstddef>
#include <string>
#include <string_view>

#include "clients/cli/http/replies.h"

namespace eindb::cli {

/// A row for each tensor: what happened to it, its name, the elements that differ, the largest
/// difference, and what else changed.
Table parse_diff(std::string_view body);

/// A row of prefix, origin and commit for each.
Table parse_forks(std::string_view body);

struct MergeEntry {
    std::string origin;
    /// Empty if there was none.
    std::string commit;
    /// A row for each tensor: what happened to it, and its name.
    Table changes;
    std::size_t conflicts = 0;
};

MergeEntry parse_merge(std::string_view body);

}  // namespace eindb::cli
