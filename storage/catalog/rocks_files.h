#pragma once

#include <rocksdb/file_system.h>

#include <atomic>
#include <cstdint>
#include <memory>

#include "storage/files/file_system.h"

namespace eindb::storage {

/// Puts RocksDB on top of `files`, and counts in `failed_syncs` what its statuses do not tell
/// apart from failed writes. Both must outlive the result.
std::shared_ptr<rocksdb::FileSystem> rocks_files(FileSystem& files,
                                                 std::atomic<std::uint64_t>& failed_syncs);

}  // namespace eindb::storage
