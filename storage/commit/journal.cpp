#include "storage/commit/journal.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "storage/catalog/keys.h"

namespace eindb::storage {
namespace {

std::int64_t now_in_microseconds() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

}  // namespace

struct Journal::Request {
    Proposal& proposal;
    std::uint64_t era;

    bool done = false;
    std::optional<Timeline::Pin> pin;
    std::exception_ptr failure;
};

Journal::Journal(Folder& folder, RowStore& rows, Segments& segments, Blobs& blobs,
                 Timeline& timeline, Backlog& backlog)
    : folder_(folder),
      rows_(rows),
      segments_(segments),
      blobs_(blobs),
      timeline_(timeline),
      backlog_(backlog) {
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

void Journal::load() {
    const Counters counters = Counters::load(rows_);
    if (counters.commit < timeline_.last_commit()) throw Damage("the catalog has lost commits");
    blobs_.reserve_ids_below(counters.next_id);

    std::map<std::uint32_t, SegmentRecord> records;
    for (RowCursor cursor(rows_, keys::segments()); const Row* row = cursor.next();) {
        records[keys::number_at(row->key, 1)] = SegmentRecord::decode(row->value);
    }
    segments_.load(std::move(records));
    timeline_.reset(counters);

    Chores chores;
    for (RowCursor cursor(rows_, keys::chores()); const Row* row = cursor.next();) {
        chores[keys::number_at(row->key, 1)].merge(
            {.everywhere = true, .commit = keys::final_stamp(row->key)});
    }
    backlog_.add(std::move(chores));
}

void Journal::find_abandoned_pages() {
    std::vector<BlobRef> pages;
    for (RowCursor cursor(rows_, keys::staged_pages()); const Row* row = cursor.next();) {
        pages.push_back({BlobRef::Kind::page, keys::number_at(row->key, 1),
                         Decoder(row->value).number<std::uint32_t>()});
        blobs_.reserve_ids_below(pages.back().address + 1);
    }
    blobs_.abandon_pages(pages);
}

void Journal::recover() {
    if (rows_.is_writable() && !in_doubt_) return;
    in_doubt_ = true;
    rows_.reopen();
    load();
    ++era_;
    in_doubt_ = false;
}

std::uint64_t Journal::ensure_writable() {
    if (!rows_.is_writable() || in_doubt_) {
        const std::lock_guard lock(writer_mutex_);
        recover();
    }
    return era_;
}

std::optional<Timeline::Pin> Journal::commit(Proposal& proposal, std::uint64_t era) {
    Request request{proposal, era};
    std::unique_lock lock(queue_mutex_);
    queue_.push_back(&request);
    group_done_.wait(lock, [&] { return request.done || !has_leader_; });

    if (!request.done) {
        has_leader_ = true;
        const std::vector<Request*> group = std::exchange(queue_, {});
        lock.unlock();
        try {
            write_group(group);
        } catch (const Error& error) {
            // Each request gets an error of its own, since its handlers may add to it.
            for (Request* member : group) member->failure = std::make_exception_ptr(error);
        } catch (...) {
            for (Request* member : group) member->failure = std::current_exception();
        }
        lock.lock();
        for (Request* member : group) member->done = true;
        has_leader_ = false;
        group_done_.notify_all();
    }
    if (request.failure) std::rethrow_exception(request.failure);
    return std::move(request.pin);
}

void Journal::write_group(const std::vector<Request*>& group) {
    const std::lock_guard lock(writer_mutex_);
    if (!rows_.is_writable() || in_doubt_) return;

    Counters counters{timeline_.last_commit(), timeline_.last_time(), blobs_.next_id()};
    std::vector<std::pair<Request*, Counters>> accepted;
    Edit edit;
    for (Request* request : group) {
        if (request->era != era_) continue;
        ++counters.commit;
        counters.time = std::max(counters.time + 1, now_in_microseconds());
        request->proposal.stamp(counters.commit, counters.time);
        edit.append(std::move(request->proposal.edit));
        accepted.emplace_back(request, counters);
    }
    if (accepted.empty()) return;
    edit.rows.put(keys::counters(), counters.encode());
    apply(edit);
    folder_.witness(counters.commit);

    for (const auto& [request, reached] : accepted) {
        request->pin = timeline_.publish(reached, request->proposal.bindings);
        backlog_.add(std::move(request->proposal.chores));
    }
    totals_.commits += accepted.size();
    ++totals_.syncs;
}

void Journal::apply(Edit& edit) {
    const std::vector<BlobRef> freed = edit.count_uses(rows_, segments_);
    try {
        rows_.write(edit.rows, RowStore::Durability::synced);
        for (auto& [id, record] : edit.segments) segments_.update(id, std::move(record));
    } catch (...) {
        in_doubt_ = true;
        throw;
    }
    for (const Edit::Use& use : edit.retained) {
        if (use.lease) use.lease->mark_adopted();
    }
    for (const BlobRef& blob : freed) {
        blobs_.forget(blob);
        totals_.freed_bytes += blob.length;
        if (blob.kind == BlobRef::Kind::page) totals_.garbage_bytes += blob.length;
    }
}

void Journal::maintain(const std::function<void(Edit&)>& plan) {
    const std::lock_guard lock(writer_mutex_);
    recover();
    Edit edit;
    plan(edit);
    if (edit.rows.changes().empty() && edit.segments.empty()) return;
    folder_.make_space(2 * edit.rows.bytes());
    apply(edit);
}

void Journal::between_commits(const std::function<void()>& action) {
    const std::lock_guard lock(writer_mutex_);
    action();
}

}  // namespace eindb::storage
