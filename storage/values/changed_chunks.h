#pragma once

#include <functional>
#include <span>

#include "storage/values/content.h"

namespace eindb::storage {

using ChunkVisitor = std::function<void(Index number, std::span<const std::byte> bytes)>;

/// Cuts the row-major bytes of a dense `after` into chunks, and visits in order those that differ
/// from `before`, whatever blocks either has. The cost follows the blocks that they do not share.
void for_each_changed_chunk(const Blobs& blobs, const Content& before, const Content& after,
                            Index chunk_bytes, const ChunkVisitor& visit);

}  // namespace eindb::storage
