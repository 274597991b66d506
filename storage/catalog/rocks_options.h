#pragma once

// How RocksDB is tuned. A compaction writes its output before it frees its input, so a full disk
// can be emptied only if each compaction is small beside the disk. All sizes follow from that of a
// table.

#include <rocksdb/db.h>
#include <rocksdb/listener.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "storage/files/file_system.h"

namespace eindb::storage {

/// About the most tables that one compaction reads: the newly flushed ones and the first level's.
inline constexpr std::uint64_t tables_per_compaction = 10;

std::size_t table_bytes_for(const DiskSpace& disk);

rocksdb::DBOptions database_options(std::size_t table_bytes);
/// That of the small rows, and then that of the pages.
std::vector<rocksdb::ColumnFamilyDescriptor> column_families(std::size_t table_bytes);

/// Keys that cut `family` into stretches of a few tables, to be compacted one by one. Asked for
/// everything, RocksDB may take two tables that lie far apart, and rewrite all between them at
/// once.
std::vector<std::string> compaction_stops(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* family);

/// Keeps the size of all tables at hand, since asking for it walks their list.
class TableBytes final : public rocksdb::EventListener {
public:
    std::uint64_t get() const { return bytes_; }
    void update(rocksdb::DB& db) {
        const std::lock_guard lock(mutex_);
        std::uint64_t bytes = 0;
        db.GetAggregatedIntProperty(rocksdb::DB::Properties::kLiveSstFilesSize, &bytes);
        bytes_ = bytes;
    }

    void OnFlushCompleted(rocksdb::DB* db, const rocksdb::FlushJobInfo&) override { update(*db); }
    void OnCompactionCompleted(rocksdb::DB* db, const rocksdb::CompactionJobInfo&) override {
        update(*db);
    }

private:
    std::mutex mutex_;
    std::atomic<std::uint64_t> bytes_ = 0;
};

}  // namespace eindb::storage
