#pragma once

#include <optional>
#include <string>

#include "storage/database.h"
#include "storage/transactions/rebase.h"

namespace eindb::storage {

struct Publication {
    Outcome outcome;
    /// If not empty, nothing was committed, and this says why.
    std::string conflict;
};

/// Commits a draft whose claims the caller holds, and has `scope` keep the result readable.
Publication publish(const Draft& draft, const std::optional<std::string>& message, Scope& scope);

/// The tensors among `changes`, without a commit.
Outcome outcome_of(const States& changes);

}  // namespace eindb::storage
