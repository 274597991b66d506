#pragma once

// Each function gives the table of a dense `target` after a write, and leaves `target` as it was.

#include "core/tensor/catalog.h"
#include "storage/values/stored_tensor.h"

namespace eindb::storage {

/// Writes over existing values. Here and below, the blocks of stored or staged `values` are shared
/// where they line up with the target's.
SlotTable write_blocks(Blobs& blobs, const Content& target, const Region& region,
                       const DensePtr& values, WriteOp op);

enum class Reuse : std::uint8_t { aligned_blocks, nothing };

/// Fills a region that the write makes, in a new tensor or below the rows of an old one.
SlotTable fill_blocks(Blobs& blobs, const Content& target, const Region& region,
                      const DensePtr& values, const Predecessor& predecessor = {},
                      Reuse reuse = Reuse::aligned_blocks);

}  // namespace eindb::storage
