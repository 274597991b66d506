#pragma once

#include <cstdint>
#include <set>
#include <utility>

#include "storage/commit/store.h"
#include "storage/transactions/transaction.h"
#include "storage/values/slot_table.h"

namespace eindb::storage {

/// Reads tensors from disk to find damage. A blob that versions or tensors share is read once.
class Verifier {
public:
    enum class Checks : std::uint8_t { checksums, checksums_and_hashes };

    Verifier(Store& store, Checks checks) : store_(store), checks_(checks) {}

    /// Checks `newest`, which is pinned, and the versions that its chain keeps before it. Throws
    /// `Corruption`, naming the oldest version that is damaged.
    Verification verify(const VersionPtr& newest);

private:
    /// Returns the bytes read.
    std::uint64_t read_new_blobs(const SlotTable& before, const SlotTable& after);

    Store& store_;
    Checks checks_;
    /// As many of the blobs that were found sound as a small share of memory holds.
    std::set<std::pair<BlobRef::Kind, std::uint64_t>> sound_;
};

}  // namespace eindb::storage
