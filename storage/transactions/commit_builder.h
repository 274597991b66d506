#pragma once

#include <optional>
#include <string>

#include "storage/transactions/view.h"

namespace eindb::storage {

/// Turns states into the rows that record them after the commit that `latest` sees, and makes their
/// blocks durable.
PreparedCommit prepare_commit(const View& latest, const WorkingStates& changes,
                              std::optional<std::string> message,
                              std::optional<std::string> author);

}  // namespace eindb::storage
