#pragma once

#include <string>

#include "storage/transactions/context.h"
#include "storage/transactions/view.h"

namespace eindb::storage {

/// A finished transaction that has yet to be placed after the others.
struct Draft {
    View base;
    ReadSet reads;
    WorkingStates changes;
    Rights rights;

    LockSet lock_set() const;
};

struct Rebased {
    WorkingStates changes;
    /// If not empty, the draft cannot follow `latest`, and this says why.
    std::string conflict;
};

/// The changes that the draft would have made, had it started from `latest`.
///
/// It would have done the same if all that it depends on, which includes what it overwrote, has the
/// same value there. So conflicts are found by comparing values, element by element, and no record
/// of other transactions is needed.
Rebased rebase(const Draft& draft, const View& latest);

}  // namespace eindb::storage
