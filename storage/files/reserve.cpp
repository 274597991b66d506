#include "storage/files/reserve.h"

#include <algorithm>

#include "core/base/error.h"

namespace eindb::storage {
namespace {

/// Kept free for the catalog's own small files.
constexpr std::uint64_t headroom_bytes = std::uint64_t{256} << 10U;
/// With more than this free, there is time to notice that the disk is filling.
constexpr std::uint64_t low_disk_bytes = std::uint64_t{4} << 30U;
/// The room for a compaction is rounded down to this, so that few writes resize the file.
constexpr std::uint64_t growth_step_bytes = std::uint64_t{2} << 20U;
/// What a file system may need beside the bytes of a write: part of a page, and its own records.
constexpr std::uint64_t overhead_bytes = std::uint64_t{16} << 10U;

}  // namespace

Reserve::Reserve(const Folder& folder, std::uint64_t least_bytes)
    : folder_(folder), path_(folder.path(Folder::reserve_file)), least_bytes_(least_bytes) {
    // A larger one keeps its size until a compaction has been planned.
    if (held_bytes() < least_bytes_) adjust();
}

std::uint64_t Reserve::usable_bytes() const {
    const std::lock_guard lock(mutex_);
    return folder_.free_bytes() + held_bytes();
}

void Reserve::require_space(std::uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    const std::uint64_t free = folder_.free_bytes();
    const std::uint64_t held = held_bytes();
    const std::uint64_t lacking = std::max(wanted_bytes(free + held), held) - held;
    const std::uint64_t needed = bytes + headroom_bytes + lacking;
    if (free < needed) {
        shortage_ = true;
        fail(ErrorCode::disk_full,
             "the disk is full: {} bytes are free, and this write needs {}; delete or prune "
             "tensors, or make room on the disk",
             free, needed);
    }
    if (lacking > 0) folder_.files().resize(path_, held + lacking);
}

void Reserve::require_space_to_delete(std::uint64_t bytes) {
    const std::uint64_t usable = usable_bytes();
    // The log frames each row.
    const std::uint64_t logged = bytes + bytes / 8;
    // A large write that fails would leave no room for a small one, which is always worth trying.
    if (logged > headroom_bytes && logged + headroom_bytes > usable) {
        shortage_ = true;
        fail(ErrorCode::disk_full,
             "the disk is too full to record so large a commit: there is room for {} bytes, and it "
             "needs {}; make room on the disk, or commit fewer tensors at a time",
             usable, logged + headroom_bytes);
    }
    make_space(logged);
}

void Reserve::make_space(std::uint64_t bytes) {
    const std::lock_guard lock(mutex_);
    const std::uint64_t free = folder_.free_bytes();
    if (free < bytes + headroom_bytes) give_up(bytes + headroom_bytes - free);
}

void Reserve::spend_on(std::uint64_t bytes, const std::function<void()>& write) {
    for (std::uint64_t attempt = 1;; ++attempt) {
        try {
            return write();
        } catch (const Error& error) {
            if (error.code() != ErrorCode::disk_full) throw;
            const std::lock_guard lock(mutex_);
            if (!give_up(bytes + attempt * overhead_bytes)) throw;
        }
    }
}

void Reserve::adjust() {
    const std::lock_guard lock(mutex_);
    const std::uint64_t free = folder_.free_bytes();
    const std::uint64_t held = held_bytes();
    const std::uint64_t spare = free - std::min(free, headroom_bytes);
    const std::uint64_t size = std::min(wanted_bytes(free + held), held + spare);
    try {
        if (size != held) folder_.files().resize(path_, size);
    } catch (const Error& error) {
        // Another program was quicker, or a quota stands in the way.
        if (error.code() != ErrorCode::disk_full) throw;
    }
}

std::uint64_t Reserve::held_bytes() const { return folder_.files().size(path_).value_or(0); }

std::uint64_t Reserve::wanted_bytes(std::uint64_t usable) const {
    if (usable >= low_disk_bytes) return least_bytes_;
    return least_bytes_ + compaction_bytes_ / growth_step_bytes * growth_step_bytes;
}

bool Reserve::give_up(std::uint64_t bytes) {
    shortage_ = true;
    const std::uint64_t held = held_bytes();
    if (held == 0) return false;
    folder_.files().resize(path_, held - std::min(held, bytes));
    return true;
}

}  // namespace eindb::storage
