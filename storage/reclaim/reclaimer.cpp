#include "storage/reclaim/reclaimer.h"

#include <algorithm>
#include <utility>

#include "storage/catalog/keys.h"
#include "storage/reclaim/sweeper.h"

namespace eindb::storage {
namespace {

/// What is being overwritten tends to die entirely, and then needs no copying.
constexpr Seconds compaction_delay(1);
constexpr Seconds pause_after_failure(2);
constexpr std::uint64_t least_garbage_bytes = std::uint64_t{512} << 10U;

bool is_worth_compacting(const Segments::Usage& usage, std::uint64_t segment_bytes) {
    if (usage.live_bytes == 0 || usage.live_bytes >= usage.file_bytes) return false;
    return usage.file_bytes - usage.live_bytes >=
           std::max(usage.file_bytes / 4, segment_bytes / 256);
}

}  // namespace

Reclaimer::Reclaimer(Store& store, std::function<void()> before_round)
    : store_(store), before_round_(std::move(before_round)), thread_([this] { run(); }) {}

Reclaimer::~Reclaimer() {
    {
        const std::lock_guard lock(stop_mutex_);
        stopping_ = true;
    }
    stop_requested_.notify_all();
    store_.rows.cancel_compaction();
    thread_.join();
}

void Reclaimer::run() {
    Seconds pause = store_.options.reclaim_interval;
    while (true) {
        std::unique_lock lock(stop_mutex_);
        if (stop_requested_.wait_until(lock, deadline_after(pause),
                                       [&] { return stopping_.load(); })) {
            return;
        }
        lock.unlock();

        const std::lock_guard one_round(round_mutex_);
        try {
            round(Pace::lazy);
            pause = store_.options.reclaim_interval;
        } catch (const std::exception& error) {
            warn(error.what());
            pause = std::max(pause, pause_after_failure);
        }
    }
}

void Reclaimer::reclaim_now() {
    const std::lock_guard one_round(round_mutex_);
    round(Pace::eager);
}

void Reclaimer::round(Pace pace) {
    before_round_();
    store_.timeline.expire_snapshots();
    if (store_.folder.take_shortage()) pace = Pace::eager;
    // The steps that need no room come first, and make some for the others.
    remove_unneeded_files();
    erase_abandoned_pages();
    sweep_tensors();
    remove_unneeded_files();
    compact_catalog(pace);
    compact_segments(pace);
}

void Reclaimer::sweep_tensors() {
    SweepTasks tasks = store_.sweeps.take();
    Sweeper sweeper(store_);
    SweepTasks waiting;
    try {
        for (const auto& [tensor, task] : tasks) {
            if (stopping_) return;
            try {
                auto waits_for =
                    sweeper.is_due(tensor, task) ? sweeper.sweep(tensor, task) : task.waits_for;
                if (!waits_for.empty()) (waiting[tensor] = task).waits_for = std::move(waits_for);
            } catch (const Corruption& corruption) {
                // Its mark stays in the catalog for the next start, and the others go on.
                warn(corruption.what());
            }
        }
        sweeper.flush();
    } catch (...) {
        store_.sweeps.add(std::move(tasks));
        throw;
    }
    store_.sweeps.add(std::move(waiting));
}

void Reclaimer::erase_abandoned_pages() {
    const std::vector<BlobRef> pages = store_.blobs.take_abandoned_pages();
    if (pages.empty()) return;
    try {
        store_.committer.maintain([&](CatalogEdit& edit) {
            for (const BlobRef& page : pages) {
                // A commit whose outcome was unknown may have adopted the page after all.
                if (!store_.rows.get(keys::staged_page(page.address))) continue;
                edit.rows.erase(keys::staged_page(page.address));
                edit.rows.erase(keys::page(page.address));
                store_.committer.totals().garbage_bytes += page.length;
            }
        });
    } catch (...) {
        store_.blobs.abandon_pages(pages);
        throw;
    }
}

void Reclaimer::remove_unneeded_files() {
    const std::lock_guard lock(files_mutex_);
    if (freezes_ > 0) return;
    std::vector<std::string> paths;
    store_.committer.maintain([&](CatalogEdit&) { paths = store_.segments.take_unneeded(); });
    for (const std::string& path : paths) store_.folder.files().remove(path);
}

void Reclaimer::compact_segments(Pace pace) {
    std::map<std::uint32_t, Clock::time_point> postponed;
    for (const Segments::Usage& usage : store_.segments.settled()) {
        if (stopping_ || !is_worth_compacting(usage, store_.options.segment_bytes)) continue;
        const Clock::time_point due =
            compaction_times_.try_emplace(usage.segment, deadline_after(compaction_delay))
                .first->second;
        const bool has_room = store_.folder.free_bytes() > usage.live_bytes + least_garbage_bytes;
        if (!has_room || (pace == Pace::lazy && Clock::now() < due)) {
            postponed.emplace(usage.segment, due);
            continue;
        }
        try {
            compact_segment(usage.segment);
        } catch (const Corruption& corruption) {
            warn(corruption.what());
            postponed.emplace(usage.segment, Clock::time_point::max());
        }
        remove_unneeded_files();
    }
    compaction_times_ = std::move(postponed);
}

void Reclaimer::compact_segment(std::uint32_t segment) {
    const std::lock_guard lock(files_mutex_);
    if (freezes_ > 0) return;
    // With nothing staged, no block of the segment can come to life; and only this thread kills
    // any.
    bool sealed = false;
    store_.committer.maintain([&](CatalogEdit&) { sealed = store_.segments.seal(segment); });
    if (!sealed) return;
    SegmentRecord record = store_.segments.compact(segment, live_extents(store_.rows, segment));
    store_.committer.maintain(
        [&](CatalogEdit& edit) { edit.segments[segment] = std::move(record); });
}

void Reclaimer::compact_catalog(Pace pace) {
    RowStore& rows = store_.rows;
    const std::uint64_t garbage = store_.committer.totals().garbage_bytes;
    const std::uint64_t logged = rows.logged_bytes();
    const bool is_idle = std::exchange(last_logged_bytes_, logged) == logged;

    // Compacting rewrites the catalog, so it waits until a fair share of that is garbage.
    if (pace == Pace::eager || garbage >= std::max(least_garbage_bytes, rows.file_bytes() / 4)) {
        rows.compact();
        store_.committer.totals().garbage_bytes -= garbage;
    } else if (is_idle && logged >= least_garbage_bytes) {
        rows.flush();
    }
}

std::shared_ptr<void> Reclaimer::freeze_segments() {
    const std::lock_guard lock(files_mutex_);
    ++freezes_;
    return {this, [this](void*) { --freezes_; }};
}

void Reclaimer::warn(const std::string& message) {
    if (std::exchange(last_warning_, message) == message || !store_.options.warn) return;
    store_.options.warn("cannot reclaim space: " + message);
}

}  // namespace eindb::storage
