#pragma once

// A dense block as a blob: shared with the block that it replaces, stored as a difference from
// that, compressed alone, or raw; and its statistics.

#include <optional>

#include "core/tensor/statistics.h"
#include "storage/values/content.h"

namespace eindb::storage {

/// A slot whose blob holds `bytes`. `replaced` may be null, and if it is damaged, it is not used.
SlotPtr stored_block(Blobs& blobs, std::span<const std::byte> bytes, const BlockForm& form,
                     const SlotPtr& replaced);

/// Whether `slot` is just a blob that is sound, and holds these bytes.
bool holds_bytes(const Blobs& blobs, const Slot& slot, std::span<const std::byte> bytes);

/// What `notes` say of a blob of that many elements.
std::optional<Statistics> noted_statistics(const BlobNotes& notes, DType dtype, Index elements);

}  // namespace eindb::storage
