#pragma once

#include <memory>
#include <optional>

#include "storage/replication/cut.h"

namespace eindb::storage {

/// The stream that leads to `cut`. The target of `bookmark` lies in the same history.
std::unique_ptr<ChangeStream> write_stream(const Blobs& blobs, Cut cut,
                                           std::optional<Bookmark> bookmark);

}  // namespace eindb::storage
