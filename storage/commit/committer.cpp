#include "storage/commit/committer.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "storage/catalog/keys.h"

namespace eindb::storage {

struct Committer::PendingCommit {
    PreparedCommit& prepared;
    std::uint64_t epoch;

    bool done = false;
    std::optional<Timeline::Pin> pin;
    std::exception_ptr failure;
};

Committer::Committer(Folder& folder, Reserve& reserve, RowStore& rows, Segments& segments,
                     Blobs& blobs, Timeline& timeline, SweepQueue& sweeps)
    : folder_(folder),
      reserve_(reserve),
      rows_(rows),
      segments_(segments),
      blobs_(blobs),
      timeline_(timeline),
      sweeps_(sweeps) {
    load();
    if (const std::uint64_t witnessed = folder.witnessed_commit();
        timeline.last_commit() < witnessed) {
        fail(
            ErrorCode::corrupt_data,
            "the catalog in {} is damaged: it ends at commit {}, but commit {} was stored; nothing "
            "was deleted; restore a backup, or remove {} to accept the loss",
            folder.root(), timeline.last_commit(), witnessed, folder.path(Folder::witness_file));
    }
    find_abandoned_pages();
    try {
        recover();
    } catch (const Error& error) {
        if (error.code() != ErrorCode::disk_full) throw;
    }
}

void Committer::load() {
    const Counters counters = Counters::load(rows_);
    if (counters.commit < timeline_.last_commit()) throw Corruption("the catalog has lost commits");
    blobs_.reserve_ids_below(counters.next_id);

    std::map<std::uint32_t, SegmentRecord> records;
    for (RowCursor cursor(rows_, keys::segments()); const Row* row = cursor.next();) {
        records[keys::number_at(row->key, 1)] = SegmentRecord::decode(row->value);
    }
    segments_.load(std::move(records));
    lineage_.load(rows_, counters);
    journal_.reset(counters.commit);
    timeline_.reset(counters);

    SweepTasks tasks;
    for (RowCursor cursor(rows_, keys::sweep_marks()); const Row* row = cursor.next();) {
        tasks[keys::number_at(row->key, 1)].merge(
            {.everywhere = true, .commit = keys::final_stamp(row->key)});
    }
    sweeps_.add(std::move(tasks));
}

void Committer::find_abandoned_pages() {
    std::vector<BlobRef> pages;
    for (RowCursor cursor(rows_, keys::staged_pages()); const Row* row = cursor.next();) {
        pages.push_back({BlobRef::Kind::page, keys::number_at(row->key, 1),
                         Decoder(row->value).number<std::uint32_t>()});
        blobs_.reserve_ids_below(pages.back().address + 1);
    }
    blobs_.abandon_pages(pages);
}

void Committer::recover() {
    if (rows_.is_writable() && !in_doubt_) return;
    in_doubt_ = true;
    rows_.reopen();
    load();
    ++epoch_;
    in_doubt_ = false;
}

void Committer::upgrade_format() {
    reserve_.spend_on(0, [this] { folder_.mark_current(); });
}

std::uint64_t Committer::ensure_writable() {
    if (!rows_.is_writable() || in_doubt_) {
        const std::lock_guard lock(writer_mutex_);
        recover();
    }
    return epoch_;
}

std::optional<Timeline::Pin> Committer::commit(PreparedCommit& prepared, std::uint64_t epoch) {
    PendingCommit request{prepared, epoch};
    std::unique_lock lock(queue_mutex_);
    queue_.push_back(&request);
    group_done_.wait(lock, [&] { return request.done || !has_leader_; });

    if (!request.done) {
        has_leader_ = true;
        const std::vector<PendingCommit*> group = std::exchange(queue_, {});
        lock.unlock();
        try {
            write_group(group);
        } catch (const Error& error) {
            // Each request gets an error of its own, since its handlers may add to it.
            for (PendingCommit* member : group) member->failure = std::make_exception_ptr(error);
        } catch (...) {
            for (PendingCommit* member : group) member->failure = std::current_exception();
        }
        lock.lock();
        for (PendingCommit* member : group) member->done = true;
        has_leader_ = false;
        group_done_.notify_all();
    }
    if (request.failure) std::rethrow_exception(request.failure);
    return std::move(request.pin);
}

void Committer::write_group(const std::vector<PendingCommit*>& group) {
    const std::lock_guard lock(writer_mutex_);
    if (!rows_.is_writable() || in_doubt_) return;

    Counters counters{timeline_.last_commit(), timeline_.last_time(), blobs_.next_id()};
    std::vector<std::pair<PendingCommit*, Counters>> accepted;
    CatalogEdit edit;
    Journal::Entry entry;
    for (PendingCommit* request : group) {
        request->prepared.edition_claim.reset();
        if (request->epoch != epoch_) continue;
        upgrade_format();
        ++counters.commit;
        counters.time = std::max(counters.time + 1, now_in_microseconds());
        request->prepared.stamp(counters.commit, counters.time);
        edit.append(std::move(request->prepared.edit));
        for (const auto& [name, version] : request->prepared.bindings) entry.add_name(name);
        accepted.emplace_back(request, counters);
    }
    if (accepted.empty()) return;
    counters.edition_floor = std::min(blobs_.edition_floor(), counters.next_id);
    accepted.back().second = counters;
    edit.commit = counters.commit;
    entry.add_rows(edit.rows);
    edit.rows.put(keys::counters(), counters.encode());
    const bool starts_term = lineage_.start_own_term(edit.rows, accepted.front().second.commit);
    apply(edit);
    folder_.witness(counters.commit);
    if (starts_term) lineage_.note_own_term(accepted.front().second.commit);
    journal_.add(counters.commit, std::move(entry));

    for (const auto& [request, reached] : accepted) {
        request->pin = timeline_.publish(reached, request->prepared.bindings);
        sweeps_.add(std::move(request->prepared.tasks));
    }
    totals_.commits += accepted.size();
    ++totals_.syncs;
}

void Committer::adopt(CatalogEdit& edit, const std::optional<std::vector<std::string>>& names,
                      SweepTasks tasks) {
    const std::lock_guard lock(writer_mutex_);
    recover();
    upgrade_format();
    Journal::Entry entry;
    entry.add_rows(edit.rows);
    apply(edit);

    in_doubt_ = true;
    const Counters counters = Counters::load(rows_);
    folder_.witness(counters.commit);
    if (names) {
        std::vector<Timeline::Binding> bindings;
        for (const std::string& name : *names) {
            entry.add_name(name);
            bindings.emplace_back(name, version_named(rows_, name, counters.commit));
        }
        blobs_.reserve_ids_below(counters.next_id);
        lineage_.load(rows_, counters);
        journal_.add(counters.commit, std::move(entry));
        timeline_.publish(counters, bindings);
        sweeps_.add(std::move(tasks));
    } else {
        load();
    }
    in_doubt_ = false;
}

std::shared_ptr<const Committer::KeptBlocks> Committer::keep_blocks_since(std::uint64_t after) {
    std::erase_if(kept_blocks_, [](const auto& kept) { return kept.expired(); });
    auto kept = std::make_shared<KeptBlocks>(KeptBlocks{after, timeline_.last_commit()});
    kept_blocks_.push_back(kept);
    return kept;
}

void Committer::keep_for_streams(const std::vector<CatalogEdit::FreedBlob>& freed) {
    for (const std::weak_ptr<KeptBlocks>& each : kept_blocks_) {
        const std::shared_ptr<KeptBlocks> kept = each.lock();
        if (!kept) continue;
        for (const auto& [blob, origin] : freed) {
            if (blob.kind == BlobRef::Kind::extent && origin.is_after(kept->after) &&
                origin.commit <= kept->last) {
                kept->leases.push_back(blobs_.keep_block(blob));
            }
        }
    }
}

void Committer::apply(CatalogEdit& edit) {
    const std::vector<CatalogEdit::FreedBlob> freed = edit.count_references(rows_, segments_);
    keep_for_streams(freed);
    try {
        rows_.write(edit.rows, RowStore::Durability::synced);
        for (auto& [id, record] : edit.segments) segments_.update(id, std::move(record));
    } catch (...) {
        in_doubt_ = true;
        throw;
    }
    for (const CatalogEdit::Reference& use : edit.retained) {
        if (use.lease) use.lease->mark_adopted();
    }
    for (const auto& [blob, origin] : freed) {
        blobs_.forget(blob);
        totals_.freed_bytes += blob.length;
        if (blob.kind == BlobRef::Kind::page) totals_.garbage_bytes += blob.length;
    }
}

void Committer::maintain(const std::function<void(CatalogEdit&)>& plan) {
    const std::lock_guard lock(writer_mutex_);
    recover();
    CatalogEdit edit;
    plan(edit);
    if (edit.rows.changes().empty() && edit.segments.empty()) return;
    apply(edit);
}

void Committer::between_commits(const std::function<void(bool in_doubt)>& action) {
    const std::lock_guard lock(writer_mutex_);
    action(in_doubt_);
}

}  // namespace eindb::storage
