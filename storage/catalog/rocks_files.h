#pragma once

#include <rocksdb/file_system.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "storage/files/reserve.h"

namespace eindb::storage {

/// What RocksDB's statuses and files do not tell.
class RocksActivity {
public:
    /// Its statuses do not tell these apart from failed writes.
    std::atomic<std::uint64_t> failed_syncs = 0;

    /// Nothing reads the manifest's file while the catalog is open, so damage to it would be copied
    /// into a backup unnoticed. These keep what was written instead.
    void note_manifest(const std::string& path, const std::string& contents) {
        const std::lock_guard lock(mutex_);
        manifest_path_ = path;
        manifest_ = contents;
    }
    /// The first `size` bytes; none if `path` is not the latest manifest.
    std::string manifest_at(const std::string& path, std::size_t size) {
        const std::lock_guard lock(mutex_);
        return path == manifest_path_ && size <= manifest_.size() ? manifest_.substr(0, size) : "";
    }

private:
    std::mutex mutex_;
    std::string manifest_path_;
    std::string manifest_;
};

/// Puts RocksDB on top of `files`, and lets it spend `reserve`. The arguments must outlive the
/// result.
std::shared_ptr<rocksdb::FileSystem> rocks_files(FileSystem& files, Reserve& reserve,
                                                 RocksActivity& activity);

}  // namespace eindb::storage
