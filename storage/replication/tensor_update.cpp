#include "storage/replication/tensor_update.h"

#include <utility>

#include "storage/catalog/keys.h"
#include "storage/values/slot.h"

namespace eindb::storage {

TensorUpdate::TensorUpdate(Intake& intake, std::uint64_t tensor, std::uint64_t oldest_kept,
                           std::int64_t next_time)
    : intake_(intake),
      rows_(intake.store().rows),
      tensor_(tensor),
      oldest_kept_(oldest_kept),
      next_time_(next_time),
      own_(version_at(rows_, tensor, intake.head().from.commit)) {}

void TensorUpdate::add_version(std::string_view key, std::string_view value) {
    const auto [version, is_gap] = VersionRow::decode(key, value);
    const StreamHead& head = intake_.head();
    if (key != keys::version(tensor_, version.commit) || version.commit <= head.from.commit ||
        version.commit > head.target.commit || version.commit >= first_commit_ || !table_.empty()) {
        refuse_stream("a version is out of place");
    }
    leaves_garbage_ |= is_gap || (first_number_ && version.chain == Chain::sync);
    task_.everywhere |= is_gap || !own_ || version.generation != own_->generation;
    first_number_ = version.number;
    first_commit_ = version.commit;
    intake_.put(std::string(key), std::string(value));
}

void TensorUpdate::begin_table(std::uint64_t generation) {
    end_table();
    table_ = keys::slots(tensor_, generation);
    if (table_ <= last_key_ || !first_number_) refuse_stream("a table is out of place");
    last_key_ = table_;
    if (!intake_.head().is_listing || !own_ || own_->generation != generation) return;
    own_row_ = own_slots_.emplace(rows_, table_).next();
}

void TensorUpdate::check_order(std::string_view key) {
    if (table_.empty() || !key.starts_with(table_) || key <= last_key_ ||
        key.size() < table_.size() + keys::number_bytes) {
        refuse_stream("a slot is out of place");
    }
    last_key_ = key;
    pass_own_slots_before(keys::without_stamp(key));
}

void TensorUpdate::add_slot(std::string_view key, std::string_view value, Decoder origins) {
    if (key.size() > keys::number_bytes && is_known(keys::final_stamp(key)))
        return note_old_slot(key);
    check_order(key);
    SlotRow row = SlotRow::decode(value);
    for (BlobRef* blob : {&row.blob, &row.notes.base}) {
        if (!*blob) continue;
        intake_.use_blob(*blob, {origins.number<std::uint64_t>(), origins.number<std::uint64_t>()});
    }
    intake_.put(std::string(key), row.encode());

    const std::string_view slot = keys::without_stamp(key);
    if (own_ && keys::final_stamp(key) == own_->edition + 1) just_written_ = slot;
    if (row.kind != SlotRow::Kind::patch) task_.merge({.slots = {std::string(slot)}});
}

void TensorUpdate::note_old_slot(std::string_view key) {
    check_order(key);
    if (own_row_ != nullptr && keys::without_stamp(own_row_->key) == keys::without_stamp(key))
        pass_own_slot(own_row_->key == key);
}

void TensorUpdate::pass_own_slots_before(std::string_view slot) {
    while (own_row_ != nullptr && keys::without_stamp(own_row_->key) < slot) pass_own_slot(false);
}

void TensorUpdate::pass_own_slot(bool is_still_seen) {
    // If the sender has lost the row that is the newest here, no later version sees it. The row
    // that hid it may have been an empty one, which went with it.
    const std::string slot(keys::without_stamp(own_row_->key));
    if (!is_still_seen && slot != just_written_) {
        intake_.put(slot + keys::newest_first(own_.value().edition + 1), SlotRow().encode());
        task_.merge({.slots = {slot}});
    }
    own_slots_.value().skip_to(past_prefix(slot));
    own_row_ = own_slots_.value().next();
    intake_.make_room();
}

void TensorUpdate::end_table() {
    while (own_row_ != nullptr) pass_own_slot(false);
}

void TensorUpdate::finish() {
    end_table();
    if (!own_ && !first_number_) return;

    // Without a gap, this copy's version would seem to have lasted until the next one that came.
    const bool is_cut_off =
        first_number_ ? own_ && *first_number_ > own_->number + 1 : oldest_kept_ == none_kept;
    if (is_cut_off) {
        const std::uint64_t commit = intake_.head().from.commit + 1;
        if (commit == first_commit_) refuse_stream("a version is out of place");
        intake_.put(keys::version(tensor_, commit),
                    VersionRow::encode_gap(own_.value().number + 1, next_time_));
        intake_.put(keys::time(next_time_, tensor_), Encoder().number(commit).take());
    }

    if (oldest_kept_ > first_kept(rows_, tensor_)) {
        intake_.put(keys::first_kept(tensor_), Encoder().number(oldest_kept_).take());
        leaves_garbage_ = task_.everywhere = true;
    }
    if (first_number_) leaves_garbage_ |= own_ ? own_->chain == Chain::sync : *first_number_ > 1;
    if (leaves_garbage_) intake_.sweep(tensor_, std::move(task_));
}

}  // namespace eindb::storage
