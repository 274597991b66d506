#pragma once

// How RocksDB is tuned. A compaction writes its output before it frees its input, so a full disk
// can be emptied only if each compaction is small beside the disk. All sizes follow from that of a
// table.

#include <rocksdb/db.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "storage/files/file_system.h"

namespace eindb::storage {

/// About the most tables that one compaction reads: the newly flushed ones and the first level's.
inline constexpr std::uint64_t tables_per_compaction = 10;

std::size_t table_bytes_for(const DiskSpace& disk);

rocksdb::DBOptions database_options(std::size_t table_bytes);
/// That of the small rows, and then that of the pages.
std::vector<rocksdb::ColumnFamilyDescriptor> column_families(std::size_t table_bytes);

}  // namespace eindb::storage
