#pragma once

// Comparing and merging the states of one tensor: its values, attrs and dims. How it is stored,
// which is its chain, tiles and compression, makes no difference.

#include <optional>
#include <vector>

#include "storage/transactions/forks.h"
#include "storage/transactions/revision.h"

namespace eindb::storage {

/// Empty if the two, which both exist, do not differ. The name is left to the caller.
std::optional<TensorChange> change_between(const Blobs& blobs, const WorkingState& before,
                                           const WorkingState& after);

/// Whether neither exists, or they do not differ.
bool same_state(const Blobs& blobs, const WorkingState& a, const WorkingState& b);

struct TensorMerge {
    /// With neither, the origin stays as it is.
    bool removes = false;
    std::optional<Revision> revision;
    /// Their names are left to the caller.
    std::vector<MergeConflict> conflicts;
};

/// What becomes of `origin`, given that `fork` differs from `base`. Any of them may be absent.
TensorMerge merge_states(Blobs& blobs, const WorkingState& base, const WorkingState& origin,
                         const WorkingState& fork, Prefer prefer);

}  // namespace eindb::storage
