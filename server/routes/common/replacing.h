#pragma once

// What `replace=true` does, for imports and reverts.

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "server/routes/common/parameters.h"
#include "storage/transactions/transaction.h"

namespace eindb::server {
namespace parameter {

inline constexpr UrlParameter replace{"replace", Kind::flag,
                                      "Also deletes the other tensors under the prefix."};

}  // namespace parameter

/// Whether `replace=` is on. Throws `bad_request` if that could delete all of the database.
bool replaces_prefix(const UrlArguments& arguments);

/// Deletes the tensors under `prefix` that are not `kept`, and returns their names.
std::vector<std::string> drop_others(storage::Transaction& transaction, std::string_view prefix,
                                     const std::set<std::string>& kept);

/// `options`, made to leave none of the attrs and dims that `name` has now.
PutOptions without_old_labels(storage::Transaction& transaction, std::string_view name,
                              PutOptions options);

}  // namespace eindb::server
