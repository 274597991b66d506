#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/tensor/blocked.h"
#include "core/tensor/statistics.h"

namespace eindb {

/// A dense tensor whose blocks lie in storage, which knows something of each without reading it.
class StoredBlocks : public BlockedTensor {
public:
    struct Cost {
        Index stored_bytes = 0;
        /// The same blocks, decompressed.
        Index value_bytes = 0;
    };
    /// The rows from `first_row` to the end of `blocks`, in the blocks that they really lie in.
    struct Stretch {
        std::shared_ptr<const StoredBlocks> blocks;
        Index first_row = 0;

        Region part_of(const Region& region) const {
            Region positions = whole(shape_of(region));
            positions[0] = region[0].positions_within(first_row, blocks->shape()[0]);
            return subregion(region, positions);
        }
    };
    using BlockFilter = std::function<bool(Index number)>;

    /// What `statistics_of` would find in a block, if that is known. This does not count as reading
    /// it, so whoever lets a result rest on the answer calls `count_as_read`.
    virtual std::optional<Statistics> statistics(Index number) const = 0;
    virtual void count_as_read(const Region& /*region*/) const {}

    /// Appended rows may wait outside the tiles of the grid. If some do, this gives all the rows,
    /// in order. Reading those is not counted.
    virtual std::vector<Stretch> stretches() const { return {}; }

    /// Of the blocks that hold some of `region`, apart from those that are `skipped`.
    virtual Cost cost_of_reading(const Region& region, const BlockFilter& skipped) const = 0;

protected:
    using BlockedTensor::BlockedTensor;
};

using StoredBlocksPtr = std::shared_ptr<const StoredBlocks>;

}  // namespace eindb
