#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "storage/base/options.h"
#include "storage/files/file_system.h"

namespace eindb::storage {

/// The data folder: its lock, its format and its names. docs/disk-format.md has the layout.
class Folder {
public:
    static constexpr int current_format = 2;
    static constexpr std::string_view format_file = "FORMAT";
    /// What that holds in an `UnfinishedFolder`.
    static constexpr std::string_view unfinished_text = "unfinished\n";
    static constexpr std::string_view witness_file = "WITNESS";
    static constexpr std::string_view reserve_file = "RESERVE";
    static constexpr std::string_view catalog_folder = "catalog";
    static constexpr std::string_view segment_folder = "segments";
    static constexpr std::string_view spill_folder = "spill";

    /// Takes the lock. Throws if another server has it, or if the format is not ours.
    explicit Folder(const Options& options);

    FileSystem& files() const { return *files_; }
    const std::string& root() const { return root_; }
    std::string path(std::string_view name) const { return root_ + "/" + std::string(name); }

    /// Whether the folder has yet to be given its catalog, and then `mark_current`.
    bool is_new() const { return format_ == 0; }
    int format() const { return format_; }
    /// Durably gives the folder the current format, after which older servers refuse it. Rows of an
    /// older format are valid in the current one, so nothing else changes. One thread at a time.
    void mark_current();
    static std::string format_text(int format);

    /// A commit that is known to have been durable. It is noted after the fact and never synced,
    /// so it may lag; a catalog that lags behind it has lost more than a torn tail.
    std::uint64_t witnessed_commit() const;
    /// One thread at a time.
    void witness(std::uint64_t commit);
    static std::string witness_text(std::uint64_t commit);

    DiskSpace space() const { return files_->space(root_); }
    std::uint64_t free_bytes() const { return space().free; }

private:
    void check_format();

    std::shared_ptr<FileSystem> files_;
    std::string root_;
    std::unique_ptr<File> lock_;
    std::atomic<int> format_ = 0;
    std::unique_ptr<File> witness_;
};

}  // namespace eindb::storage
