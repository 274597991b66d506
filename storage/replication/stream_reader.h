#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "storage/commit/store.h"
#include "storage/replication/replication.h"

namespace eindb::storage {

/// An applier for the replica `store`. It keeps the pins of the stream's sender in `leader_pins`.
std::unique_ptr<ChangeApplier> read_stream(Store& store, std::vector<Timeline::Pin>& leader_pins);

}  // namespace eindb::storage
