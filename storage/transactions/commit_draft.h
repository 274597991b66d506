#pragma once

#include <optional>
#include <string>

#include "storage/transactions/rebase.h"
#include "storage/transactions/session.h"

namespace eindb::storage {

struct CommitAttempt {
    WriteResult outcome;
    /// If not empty, nothing was committed, and this says why.
    std::string conflict;
};

/// Commits a draft whose locks the caller holds, and has `context` keep the result readable.
CommitAttempt commit_draft(const Draft& draft, const std::optional<std::string>& message,
                           const std::optional<Receipt>& receipt, TransactionContext& context);

/// The result of a write that turned out to change nothing. It still leaves its receipt.
WriteResult commit_nothing(Store& store, const std::optional<Receipt>& receipt);

/// The tensors among `changes`, without a commit.
WriteResult result_of(const WorkingStates& changes);

}  // namespace eindb::storage
