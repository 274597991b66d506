#pragma once

#include "storage/values/content.h"

namespace eindb::storage {

/// A dense `target` with `rows` below it. Rows that do not fill a band of tiles go to the tail, so
/// each is written twice at most: once there, and once in its tile.
Content append_blocks(Blobs& blobs, const Content& target, const DensePtr& rows);

}  // namespace eindb::storage
