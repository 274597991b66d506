#include "storage/replication/intake.h"

#include <algorithm>
#include <utility>

#include "core/base/settings.h"
#include "storage/catalog/keys.h"

namespace eindb::storage {
namespace {

/// A batch ends after so many segments' worth of blobs, which is what a broken link can waste.
constexpr std::uint64_t segments_per_batch = 4;

}  // namespace

void refuse_freed_values() {
    fail(ErrorCode::conflict,
         "the copy has freed values that its source still uses, as can happen after it was served "
         "as a database of its own");
}

Intake::Intake(Store& store, Inbox& inbox, const StreamHead& head)
    : store_(store), inbox_(inbox), head_(head) {
    store_.blobs.reserve_ids_below(head.next_id);
}

void Intake::put(std::string key, std::string value) {
    edit_.rows.put(std::move(key), std::move(value));
}

void Intake::touch(std::string_view name) { names_.emplace_back(name); }

void Intake::sweep(std::uint64_t tensor, SweepTask task) {
    task.commit = head_.target.commit;
    put(keys::sweep_mark(tensor, task.commit), "");
    tasks_[tensor].merge(std::move(task));
}

void Intake::take_blob(const Frame& frame) {
    if (frame.payload.empty() || unclaimed_.size() == 2) refuse_stream("a blob belongs to no slot");
    unclaimed_.push_back(frame.kind == FrameKind::page
                             ? store_.blobs.write_page(frame.payload, frame.checksum)
                             : store_.blobs.write_block(bytes_of(frame.payload), frame.checksum, 0,
                                                        Lifetime::lasting));
    blob_bytes_ += frame.payload.size();
}

void Intake::use_blob(BlobRef& blob, const BlobOrigin& origin) {
    if (const std::optional<std::uint64_t> address = find_blob(store_.rows, blob, origin)) {
        blob.address = *address;
        edit_.retained.push_back({blob, nullptr});
        return;
    }
    LeasePtr& lease = new_blobs_[origin.key(blob)];
    for (const LeasePtr& taken : unclaimed_) {
        if (!lease && taken->blob().kind == blob.kind && taken->blob().checksum == blob.checksum)
            lease = taken;
    }
    if (!lease || lease->blob().length != blob.length) refuse_freed_values();
    blob.address = lease->blob().address;
    edit_.retained.push_back({blob, lease, origin});
}

void Intake::finish_slot(std::string_view key) {
    unclaimed_.clear();
    last_slot_key_ = key;
}

void Intake::make_room() {
    const std::uint64_t segment_bytes = store_.options.segment_bytes;
    const auto most_rows = std::min<std::uint64_t>(settings().memory_bytes / 64, segment_bytes / 8);
    if (!unclaimed_.empty() ||
        (edit_.rows.bytes() < most_rows && blob_bytes_ < segments_per_batch * segment_bytes)) {
        return;
    }
    sync_blobs();
    inbox_.add(std::exchange(edit_, {}), {head_.target, last_slot_key_});
    blob_bytes_ = 0;
    // A landing from the inbox finds the tasks by their marks.
    tasks_.clear();
}

void Intake::sync_blobs() {
    std::set<std::uint32_t> segments;
    for (const auto& [origin, lease] : std::exchange(new_blobs_, {})) {
        if (lease->blob().kind == BlobRef::Kind::extent)
            segments.insert(lease->blob().extent().segment);
    }
    for (const std::uint32_t segment : segments) store_.segments.sync(segment);
}

void Intake::prepare() {
    for (const Term& term : head_.terms) term.put(edit_.rows);
    const StreamPosition& target = head_.target;
    put(keys::counters(),
        Counters{target.commit, target.time, store_.blobs.next_id(), target.edition_floor}
            .encode());
    sync_blobs();
    // A stream that only deletes may use the reserve, since it is how a full disk is emptied.
    if (edit_.retained.empty()) return store_.reserve.require_space_to_delete(edit_.rows.bytes());
    store_.rows.require_space(2 * edit_.rows.bytes());
}

void Intake::land() {
    if (!inbox_.is_empty()) return inbox_.land(std::move(edit_));
    const auto names = head_.is_listing ? std::nullopt : std::optional(std::move(names_));
    store_.committer.adopt(edit_, names, std::move(tasks_));
}

}  // namespace eindb::storage
