#include "storage/reclaim/segment_cleaner.h"

#include <algorithm>
#include <string>
#include <utility>

namespace eindb::storage {
namespace {

/// What is being overwritten tends to die entirely, and then needs no copying.
constexpr Seconds compaction_delay(1);
constexpr std::uint64_t spare_disk_bytes = std::uint64_t{512} << 10U;

bool is_worth_compacting(const Segments::Usage& usage, std::uint64_t segment_bytes) {
    return usage.dead_bytes() >= std::max(usage.file_bytes / 4, segment_bytes / 256);
}

}  // namespace

void SegmentCleaner::remove_unneeded_files() {
    const auto files = store_.segments.lock_files();
    std::vector<std::string> paths;
    store_.committer.maintain([&](CatalogEdit&) { paths = store_.segments.take_unneeded(); });
    for (const std::string& path : paths) store_.folder.files().remove(path);
    std::erase_if(progress_,
                  [&](const auto& item) { return !store_.segments.contains(item.first); });
}

void SegmentCleaner::clean(const Segments::Usage& usage, Urgency urgency) {
    if (usage.needed_bytes == 0 || usage.dead_bytes() == 0) return;
    auto files = store_.segments.lock_files();
    if (!store_.segments.contains(usage.segment) || store_.segments.is_held(usage.segment)) return;
    Progress& progress = progress_[usage.segment];

    if (urgency.is_disk_tight && can_punch_ && usage.dead_bytes() != progress.dead_bytes_punched) {
        can_punch_ = store_.segments.punch_holes(usage.segment, needed_parts(usage.segment));
        progress.dead_bytes_punched = usage.dead_bytes();
    }

    if (progress.is_damaged || !is_worth_compacting(usage, store_.options.segment_bytes)) return;
    if (!progress.due) progress.due = deadline_after(compaction_delay);
    if (!urgency.is_eager && Clock::now() < *progress.due) return;
    // Where holes have freed the space already, the copy is not worth crowding out a write.
    const std::uint64_t room = usage.needed_bytes * (can_punch_ ? 4 : 1) + spare_disk_bytes;
    if (store_.folder.free_bytes() < room) return;
    try {
        if (!compact(usage.segment)) return;
    } catch (const Corruption&) {
        progress.is_damaged = true;
        throw;
    }
    progress = {};
    files.unlock();
    remove_unneeded_files();
}

bool SegmentCleaner::compact(std::uint32_t segment) {
    if (!store_.segments.seal(segment)) return false;
    SegmentRecord next = store_.segments.compact(segment, needed_parts(segment).extents);
    store_.committer.maintain([&](CatalogEdit& edit) {
        next.live_bytes = store_.segments.record(segment).live_bytes;
        edit.segments[segment] = std::move(next);
    });
    return true;
}

Segments::Parts SegmentCleaner::needed_parts(std::uint32_t segment) {
    // What is staged is listed first, and while no commit is in doubt. So a block that is committed
    // meanwhile is in at least one of the two lists.
    Segments::Parts parts;
    store_.committer.maintain([&](CatalogEdit&) { parts = store_.segments.uncommitted(segment); });
    std::vector<Extent>& extents = parts.extents;
    std::ranges::copy(live_extents(store_.rows, segment), std::back_inserter(extents));
    std::ranges::sort(extents, {}, &Extent::offset);
    extents.erase(std::ranges::unique(extents, {}, &Extent::offset).begin(), extents.end());
    return parts;
}

}  // namespace eindb::storage
