#pragma once

// What commits did to the names under a prefix. No record is kept for this purpose: both answers
// are worked out from the names and versions in the catalog.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/transactions/transaction.h"
#include "storage/transactions/view.h"

namespace eindb::storage {

/// As `Transaction::log`, up to the commit of `view`.
LogPage log_of(const View& view, std::string_view prefix, std::optional<std::uint64_t> before,
               std::size_t limit, const Rights& rights);

/// As `Transaction::changes`, up to the commit of `view`, which is intact.
NameChanges changes_of(const View& view, std::string_view prefix, std::uint64_t since,
                       const Rights& rights);

}  // namespace eindb::storage
