#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "storage/base/options.h"
#include "storage/files/file_system.h"

namespace eindb::storage {

/// The data folder: its lock, its format, and its free space. docs/disk-format.md has the layout.
class Folder {
public:
    static constexpr int current_format = 2;
    static constexpr std::string_view format_file = "FORMAT";
    /// What that holds in an `UnfinishedFolder`.
    static constexpr std::string_view unfinished_text = "unfinished\n";
    static constexpr std::string_view witness_file = "WITNESS";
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
    /// What would be free without the reserve.
    std::uint64_t usable_bytes() const;
    /// Throws `disk_full` unless `bytes` fit beside the reserve, which it first restores.
    void require_space(std::uint64_t bytes);
    /// Makes space to log `bytes` of rows. If all the reserve is too little, it throws `disk_full`
    /// and keeps it.
    void require_space_to_delete(std::uint64_t bytes);
    /// Gives up as much of the reserve as it takes for `bytes` to fit.
    void make_space(std::uint64_t bytes);
    /// Gives up some of the reserve each time that the write finds no room. Given up any sooner, it
    /// would go to a program that is filling the disk.
    void write_using_reserve(File& file, std::uint64_t offset, std::span<const std::byte> bytes);
    /// Has the reserve also hold room for a compaction that writes `bytes`, while the disk is low.
    /// Room that is merely left free can be taken by another program.
    void plan_compaction(std::uint64_t bytes) { compaction_bytes_ = bytes; }
    /// Brings the reserve to the size that it should have, or as near as there is room for.
    void adjust_reserve();
    /// Whether space was refused since the last call.
    bool take_shortage() { return shortage_.exchange(false); }

private:
    void check_format();
    // These are called under `reserve_mutex_`.
    std::uint64_t wanted_reserve(std::uint64_t free) const;
    bool give_up_piece();
    void resize_reserve(std::uint64_t bytes);

    std::shared_ptr<FileSystem> files_;
    std::string root_;
    std::unique_ptr<File> lock_;
    std::atomic<int> format_ = 0;
    std::unique_ptr<File> witness_;

    std::uint64_t least_reserve_bytes_;
    std::atomic<std::uint64_t> compaction_bytes_ = 0;
    mutable std::mutex reserve_mutex_;
    std::uint64_t reserve_bytes_ = 0;
    std::atomic<bool> shortage_ = false;
};

}  // namespace eindb::storage
