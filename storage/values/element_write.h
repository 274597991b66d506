#pragma once

// Each function gives the table of a dense `target` after a write of single elements.

#include "storage/values/content.h"

namespace eindb::storage {

SlotTable write_elements(Blobs& blobs, const Content& target, EntryCursor& entries, WriteOp op);

/// Writes the elements in which `after` differs from `before`. All three are of one generation, and
/// `target` and `after` have at least the rows of `before`.
SlotTable write_block_differences(Blobs& blobs, const Content& target, const Content& before,
                                  const Content& after);

}  // namespace eindb::storage
