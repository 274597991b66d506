#include "storage/replication/stream_reader.h"

#include <optional>
#include <set>
#include <utility>

#include "storage/catalog/keys.h"
#include "storage/replication/cut.h"
#include "storage/replication/tensor_update.h"

namespace eindb::storage {
namespace {

class StreamReader final : public ChangeApplier {
public:
    StreamReader(Store& store, std::vector<Timeline::Pin>& leader_pins)
        : store_(store), leader_pins_(leader_pins), inbox_(store) {}

    void write(std::span<const std::byte> bytes) override {
        frames_.read(text_of(bytes), [this](const Frame& frame) { take(frame); });
    }

    std::optional<StreamPosition> target() const override {
        return has_begun_ ? std::optional(head_.target) : std::nullopt;
    }

    StreamPosition finish() override {
        if (!has_ended_ || !frames_.is_between_frames()) refuse_stream("it is cut short");
        if (intake_) intake_->prepare();

        const auto rules = store_.sweeps.lock_rules();
        store_.sweeps.set_paused(true);
        // Whoever waits for the new commits may read at a snapshot as soon as they have landed.
        store_.timeline.mirror_snapshots(head_.snapshots);
        if (intake_) intake_->land();
        if (head_.pinned) {
            std::vector<Timeline::Pin> pins;
            for (const auto& [tensor, commit] : *head_.pinned)
                pins.push_back(store_.timeline.pin(commit, tensor));
            leader_pins_ = std::move(pins);
            store_.sweeps.set_paused(false);
        }
        return position_of(store_);
    }

private:
    void take(const Frame& frame) {
        if (has_ended_ || has_begun_ == (frame.kind == FrameKind::head))
            refuse_stream("a frame is out of place");
        if (frame.kind == FrameKind::head) return begin(frame.payload);
        if (frame.kind == FrameKind::end) return end();
        if (!intake_) refuse_stream("it has changes but no commit");
        take_change(frame, *intake_);
        intake_->make_room();
    }

    void take_change(const Frame& frame, Intake& intake) {
        Decoder in(frame.payload);
        switch (frame.kind) {
            case FrameKind::name: return add_name(intake, frame.payload);
            case FrameKind::row: {
                const std::string_view key = in.text();
                return add_row(intake, key, in.rest());
            }
            case FrameKind::tensor: {
                const auto tensor = in.number<std::uint64_t>();
                if (tensor <= last_tensor_ || tensor >= head_.next_id)
                    refuse_stream("a tensor is out of place");
                last_tensor_ = tensor;
                pass_tensors_before(intake, tensor);
                update_.emplace(intake, tensor, in.number<std::uint64_t>(), next_time_);
                return;
            }
            case FrameKind::table: return update().begin_table(in.number<std::uint64_t>());
            case FrameKind::slot: {
                const std::string_view key = in.text();
                const std::string_view value = in.text();
                update().add_slot(key, value, in);
                return intake.finish_slot(key);
            }
            case FrameKind::old_slot: return update().note_old_slot(frame.payload);
            case FrameKind::block:
            case FrameKind::page: return intake.take_blob(frame);
            case FrameKind::head:
            case FrameKind::end: break;
        }
        refuse_stream("a frame is of an unknown kind");
    }

    void begin(std::string_view payload) {
        head_ = StreamHead::decode(payload);
        has_begun_ = true;
        const StreamPosition own = position_of(store_);
        if (head_.from.commit != own.commit || head_.from.term != own.term) {
            fail(ErrorCode::conflict,
                 "the stream of changes starts at commit {} of its history, and the database is at "
                 "commit {}{}",
                 head_.from.commit, own.commit,
                 head_.from.commit == own.commit ? " of another" : "");
        }
        if (head_.target.commit == own.commit) return;

        Intake& intake = intake_.emplace(store_, inbox_, head_);
        next_time_ = own.time + 1;
        if (!head_.is_listing) return;
        // A listing does not say which holds have gone.
        const std::shared_ptr<const Holds> holds = store_.timeline.holds();
        for (const auto& [name, hold] : holds->all()) release(intake, hold);
    }

    void end() {
        if (intake_) pass_tensors_before(*intake_, UINT64_MAX);
        has_ended_ = true;
    }

    TensorUpdate& update() {
        if (!update_) refuse_stream("a row belongs to no tensor");
        return *update_;
    }

    void add_name(Intake& intake, std::string_view name) {
        intake.touch(name);
        const std::shared_ptr<const Holds> holds = store_.timeline.holds();
        if (const auto hold = holds->all().find(name); hold != holds->all().end())
            release(intake, hold->second);
    }

    void release(Intake& intake, const Hold& hold) {
        for (const std::uint64_t tensor : hold.tensors(store_.rows)) {
            if (released_.insert(tensor).second) intake.sweep(tensor, {.everywhere = true});
        }
    }

    /// A new hold may name an old commit that only a snapshot of the sender has kept.
    void check_hold(const VersionRow& document) const {
        if (document.is_gap) return;
        const Hold hold = Hold::decode(document.version.attrs, document.version.commit);
        if (hold.commit >= head_.from.commit) return;
        for (const std::uint64_t tensor : hold.tensors(store_.rows)) {
            if (!version_at(store_.rows, tensor, hold.commit)) refuse_freed_values();
        }
    }

    void add_row(Intake& intake, std::string_view key, std::string_view value) {
        if (key.starts_with('V')) {
            update().add_version(key, value);
            if (new_holds_.contains(update().tensor())) check_hold(VersionRow::decode(key, value));
            return;
        }
        const bool is_receipt_time = key.starts_with(keys::receipt_times()) &&
                                     key.size() > keys::receipt_time(0, "").size() &&
                                     value.size() == sizeof(std::uint32_t);
        if (is_receipt_time || key.starts_with(keys::receipt("")))
            return intake.put(std::string(key), std::string(value));

        std::uint64_t commit = 0;
        if (key.starts_with('N') && key.size() >= keys::binding("", 0).size() &&
            key == keys::binding(keys::name_of(key), keys::final_stamp(key)) &&
            value.size() == keys::number_bytes) {
            commit = keys::final_stamp(key);
            if (Hold::is_document(keys::name_of(key)))
                new_holds_.insert(Decoder(value).number<std::uint64_t>());
        } else if (key.starts_with('T') && key.size() == keys::time(0, 0).size()) {
            commit = Decoder(value).number<std::uint64_t>();
            if (commit == head_.from.commit + 1)
                next_time_ = static_cast<std::int64_t>(~keys::number_at(key, 1));
        }
        if (commit <= head_.from.commit || commit > head_.target.commit)
            refuse_stream("a row is out of place");
        intake.put(std::string(key), std::string(value));
    }

    /// Finishes the tensor at hand, and drops those before `tensor` that a listing has left out.
    void pass_tensors_before(Intake& intake, std::uint64_t tensor) {
        if (update_) update_->finish();
        const std::uint64_t passed = update_ ? update_->tensor() : 0;
        update_.reset();
        if (!head_.is_listing) return;

        RowCursor cursor(store_.rows, keys::versions(passed + 1), keys::versions(tensor));
        while (const Row* row = cursor.next()) {
            const std::uint64_t gone = keys::number_at(row->key, 1);
            cursor.skip_to(past_prefix(keys::versions(gone)));
            TensorUpdate(intake, gone, none_kept, next_time_).finish();
            intake.make_room();
        }
    }

    Store& store_;
    std::vector<Timeline::Pin>& leader_pins_;
    Inbox inbox_;
    FrameReader frames_;

    bool has_begun_ = false;
    bool has_ended_ = false;
    StreamHead head_;
    /// Empty if the stream brings no commit.
    std::optional<Intake> intake_;
    std::optional<TensorUpdate> update_;
    std::uint64_t last_tensor_ = 0;
    std::int64_t next_time_ = 0;
    /// The tensors of the holds that may have gone, and the documents of those that have come.
    std::set<std::uint64_t> released_;
    std::set<std::uint64_t> new_holds_;
};

}  // namespace

std::unique_ptr<ChangeApplier> read_stream(Store& store, std::vector<Timeline::Pin>& leader_pins) {
    return std::make_unique<StreamReader>(store, leader_pins);
}

}  // namespace eindb::storage
