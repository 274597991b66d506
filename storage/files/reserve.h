#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>

#include "storage/files/folder.h"

namespace eindb::storage {

/// A file of zeros that holds room on the disk for emptying it once it is full. Room that is merely
/// left free can be taken by another program. Safe to call from any thread.
class Reserve {
public:
    Reserve(const Folder& folder, std::uint64_t least_bytes);

    /// What would be free without the reserve.
    std::uint64_t usable_bytes() const;
    /// Throws `disk_full` unless `bytes` fit beside the reserve, which it first restores.
    void require_space(std::uint64_t bytes);
    /// Makes space to log `bytes` of rows. If all the reserve is too little, it throws `disk_full`
    /// and keeps it.
    void require_space_to_delete(std::uint64_t bytes);
    /// Gives up room ahead of writing `bytes`, since some file systems report a full disk only at
    /// the sync, which cannot be repeated.
    void make_space(std::uint64_t bytes);
    /// Repeats `write` while it finds no room for its `bytes`, and gives up a little more each
    /// time. What is given up sooner, or beyond the need, goes to a program that is filling the
    /// disk.
    void spend_on(std::uint64_t bytes, const std::function<void()>& write);

    /// Also holds room for a compaction that writes `bytes`, while the disk is low.
    void plan_compaction(std::uint64_t bytes) { compaction_bytes_ = bytes; }
    /// Brings the file to the size that it should have, or as near as there is room for.
    void adjust();
    /// Whether space ran short since the last call.
    bool take_shortage() { return shortage_.exchange(false); }

private:
    /// Not cached, since someone who is short of room may remove the file.
    std::uint64_t held_bytes() const;
    std::uint64_t wanted_bytes(std::uint64_t usable) const;
    /// Returns false if nothing was left. Call it under `mutex_`.
    bool give_up(std::uint64_t bytes);

    const Folder& folder_;
    std::string path_;
    std::uint64_t least_bytes_;
    std::atomic<std::uint64_t> compaction_bytes_ = 0;
    std::atomic<bool> shortage_ = false;
    /// Held while the file changes size, and while it is measured along with the free space.
    mutable std::mutex mutex_;
};

}  // namespace eindb::storage
