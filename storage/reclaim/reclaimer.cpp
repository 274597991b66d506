#include "storage/reclaim/reclaimer.h"

#include <algorithm>
#include <utility>

#include "storage/catalog/keys.h"
#include "storage/commit/receipts.h"
#include "storage/reclaim/sweeper.h"

namespace eindb::storage {
namespace {

constexpr Seconds pause_after_failure(2);
constexpr Seconds longest_pause(3600);
constexpr std::uint64_t least_garbage_bytes = std::uint64_t{512} << 10U;

}  // namespace

Reclaimer::Reclaimer(Store& store, std::function<void()> before_round)
    : store_(store), before_round_(std::move(before_round)), thread_([this] { run(); }) {}

Reclaimer::~Reclaimer() {
    stop_.request_stop();
    store_.rows.cancel_compaction();
    thread_.join();
}

void Reclaimer::run() {
    Seconds pause = store_.options.reclaim_interval;
    while (pause_for(pause, stop_.get_token())) {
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
    const bool was_short = store_.reserve.take_shortage();
    const DiskSpace disk = store_.folder.space();
    const Urgency urgency{
        .is_eager = pace == Pace::eager || was_short,
        .is_disk_tight =
            was_short || disk.free < std::max(disk.total / 16, 4 * store_.options.segment_bytes)};

    // The steps that need no room come first, and make some for the others.
    cleaner_.remove_unneeded_files();
    erase_abandoned_pages();
    sweep_tensors();
    expire_receipts(pace);
    cleaner_.remove_unneeded_files();
    clean_segments(urgency);
    if (pace == Pace::eager || !setback_ || is_worth_retrying(*setback_)) compact_catalog(urgency);
    store_.rows.adjust_reserve();
}

void Reclaimer::sweep_tensors() {
    SweepTasks tasks = store_.sweeps.take();
    Sweeper sweeper(store_);
    SweepTasks waiting;
    try {
        for (const auto& [tensor, task] : tasks) {
            if (stop_.stop_requested()) return;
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

/// Looking passes over the rows that were erased lately, so it is done only now and then.
void Reclaimer::expire_receipts(Pace pace) {
    if (pace == Pace::lazy && Clock::now() < next_expiry_) return;
    if (erase_expired_receipts(store_)) return;
    next_expiry_ = deadline_after(store_.options.receipt_lifetime / 1000);
}

void Reclaimer::clean_segments(Urgency urgency) {
    for (const Segments::Usage& usage : store_.segments.usage()) {
        if (stop_.stop_requested()) return;
        try {
            cleaner_.clean(usage, urgency);
        } catch (const Corruption& corruption) {
            warn(corruption.what());
        }
    }
}

/// Each try that fails wears the disk and leaves empty logs behind, so while nothing changes, the
/// pause doubles. It starts short, since the disk may have filled during the try.
void Reclaimer::note_setback(std::uint64_t garbage_bytes, std::uint64_t usable_bytes) {
    const bool is_repeat = setback_ && setback_->garbage_bytes == garbage_bytes &&
                           setback_->usable_bytes >= usable_bytes;
    const Seconds pause =
        is_repeat ? std::min(2 * setback_->pause, longest_pause) : pause_after_failure;
    setback_ = Setback{garbage_bytes, usable_bytes, pause, deadline_after(pause)};
}

bool Reclaimer::is_worth_retrying(const Setback& setback) const {
    return store_.committer.totals().garbage_bytes != setback.garbage_bytes ||
           store_.reserve.usable_bytes() > setback.usable_bytes || Clock::now() >= setback.next_try;
}

void Reclaimer::compact_catalog(Urgency urgency) {
    RowStore& rows = store_.rows;
    const std::uint64_t garbage = store_.committer.totals().garbage_bytes;
    const std::uint64_t logged = rows.logged_bytes();
    const bool is_idle = std::exchange(last_logged_bytes_, logged) == logged;

    // Compacting rewrites the catalog, so it waits until a fair share of that is garbage.
    const std::uint64_t fair_share = rows.file_bytes() / (urgency.is_disk_tight ? 32 : 4);
    const bool is_due = urgency.is_eager || garbage >= std::max(least_garbage_bytes, fair_share);
    const std::uint64_t usable = store_.reserve.usable_bytes();
    try {
        if (is_due || setback_) {
            rows.compact();
            store_.committer.totals().garbage_bytes -= garbage;
        } else if (is_idle && logged >= least_garbage_bytes) {
            rows.flush();
        }
        setback_.reset();
    } catch (const Error& error) {
        if (error.code() == ErrorCode::disk_full) note_setback(garbage, usable);
        throw;
    }
}

void Reclaimer::warn(const std::string& message) {
    if (std::exchange(last_warning_, message) == message || !store_.options.warn) return;
    store_.options.warn("cannot reclaim space: " + message);
}

}  // namespace eindb::storage
