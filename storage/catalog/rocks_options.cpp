#include "storage/catalog/rocks_options.h"

#include <rocksdb/cache.h>
#include <rocksdb/listener.h>
#include <rocksdb/table.h>

#include <algorithm>

#include "core/base/settings.h"

namespace eindb::storage {
namespace {

/// RocksDB's own logger aborts the process when the disk is full.
class SilentLogger final : public rocksdb::Logger {
public:
    SilentLogger() : rocksdb::Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}
    using rocksdb::Logger::Logv;
    void Logv(const char*, va_list) override {}
};

/// Recovery is ours to start, since a failed batch may reappear in it.
class ManualRecovery final : public rocksdb::EventListener {
public:
    void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason, rocksdb::Status,
                              bool* automatic) override {
        *automatic = false;
    }
};

std::size_t share_of_memory(std::size_t divisor, std::size_t most_mebibytes) {
    return std::clamp<std::size_t>(settings().memory_bytes / divisor, 1U << 20U,
                                   most_mebibytes << 20U);
}

}  // namespace

std::size_t table_bytes_for(const DiskSpace& disk) {
    return std::clamp<std::uint64_t>(disk.total / 256, 256U << 10U, 64U << 20U);
}

rocksdb::DBOptions database_options(std::size_t table_bytes) {
    rocksdb::DBOptions options;
    // This stops at the first bad record; the folder's witness tells if that was the tail.
    options.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
    options.max_total_wal_size = 3 * std::min(table_bytes, share_of_memory(32, 32));
    options.info_log = std::make_shared<SilentLogger>();
    options.listeners.push_back(std::make_shared<ManualRecovery>());
    options.max_bgerror_resume_count = 0;
    options.db_host_id.clear();
    options.allow_fallocate = false;
    options.max_open_files = 256;
    options.max_manifest_file_size = std::size_t{128} << 10U;
    options.stats_dump_period_sec = 0;
    options.stats_persist_period_sec = 0;
    return options;
}

std::vector<rocksdb::ColumnFamilyDescriptor> column_families(std::size_t table_bytes) {
    rocksdb::BlockBasedTableOptions table;
    table.block_cache = rocksdb::NewLRUCache(share_of_memory(64, 32), 2);
    // Newer libraries default to tables that older ones cannot read.
    table.format_version = 5;
    table.checksum = rocksdb::kXXH3;

    rocksdb::ColumnFamilyOptions small;
    small.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    small.compression = rocksdb::kNoCompression;
    // This turns off RocksDB's `TryPickL0TrivialMove`, which in 7.8 may put a table into level 1
    // uncut. One of erasures can span all of level 2, and would be merged with all of it at once.
    small.compression_per_level = {rocksdb::kNoCompression};
    small.write_buffer_size = std::min(table_bytes, share_of_memory(64, 8));
    small.target_file_size_base = table_bytes;
    small.max_bytes_for_level_base = 4 * table_bytes;
    small.max_compaction_bytes = 4 * table_bytes;
    small.level_compaction_dynamic_level_bytes = false;
    rocksdb::ColumnFamilyOptions pages = small;
    pages.write_buffer_size = std::min(table_bytes, share_of_memory(32, 32));
    return {{rocksdb::kDefaultColumnFamilyName, small}, {"pages", pages}};
}

std::vector<std::string> compaction_stops(rocksdb::DB& db, rocksdb::ColumnFamilyHandle* family) {
    constexpr std::size_t tables_per_stretch = 3;
    rocksdb::ColumnFamilyMetaData layout;
    db.GetColumnFamilyMetaData(family, &layout);
    std::vector<std::string> firsts;
    for (const rocksdb::LevelMetaData& level : layout.levels) {
        for (const rocksdb::SstFileMetaData& table : level.files)
            firsts.push_back(table.smallestkey);
    }
    std::ranges::sort(firsts);
    std::vector<std::string> stops;
    for (std::size_t i = tables_per_stretch; i < firsts.size(); i += tables_per_stretch)
        stops.push_back(firsts[i]);
    return stops;
}

}  // namespace eindb::storage
