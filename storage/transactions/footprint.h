#pragma once

#include <vector>

#include "storage/values/stored_tensor.h"

namespace eindb::storage {

/// The elements of one tensor that a transaction has read or written. It is exact up to some tens
/// of thousands of regions, and beyond that errs on the large side, so its memory is bounded.
class Footprint {
public:
    void add(const Region& region);
    void add(const Entries& entries);

    /// Whether any of its elements differs between two states of one generation, of which
    /// `after` may have more rows.
    bool differs(const Blobs& blobs, const Content& before, const Content& after) const;

private:
    void coarsen();
    bool differs_in_blocks(const Blobs& blobs, const Content& before, const Content& after) const;
    bool meets(const Entries& entries) const;

    std::vector<Region> regions_;
};

}  // namespace eindb::storage
