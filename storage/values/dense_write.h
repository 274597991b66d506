#pragma once

// Each function gives the table of a dense `target` after a write, and leaves `target` as it was.

#include "core/tensor/catalog.h"
#include "storage/values/stored_tensor.h"

namespace eindb::storage {

/// Whether a region had values before, or is made by the write, as a new tensor or appended rows.
enum class RegionAge : std::uint8_t { existing, fresh };

/// Shares the blocks of stored or staged `values` that line up with the target's.
SlotTable write_blocks(Blobs& blobs, const Content& target, const Region& region, DensePtr values,
                       WriteOp op, RegionAge age);

SlotTable write_elements(Blobs& blobs, const Content& target, EntryCursor& entries, WriteOp op);

/// Writes the elements in which `after` differs from `before`. All three have the same blocks, and
/// `after` the most rows.
SlotTable write_block_differences(Blobs& blobs, const Content& target, const Content& before,
                                  const Content& after);

}  // namespace eindb::storage
