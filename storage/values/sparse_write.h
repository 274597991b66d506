#pragma once

// Each function gives the table of a sparse `target` after a write, and leaves `target` as it was.
// The cost follows the entries and the pages they fall in.

#include "core/tensor/catalog.h"
#include "storage/values/stored_tensor.h"

namespace eindb::storage {

/// An entry that ends up zero is removed.
SlotTable write_page_entries(Blobs& blobs, const Content& target, EntryCursor& entries, WriteOp op,
                             const Predecessor& predecessor = {});

SlotTable write_pages(Blobs& blobs, const Content& target, const Region& region,
                      const SparsePtr& values, WriteOp op, const Predecessor& predecessor = {});

}  // namespace eindb::storage
