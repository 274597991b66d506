#include "storage/replication/stream_writer.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "core/base/job.h"
#include "core/base/settings.h"
#include "storage/catalog/keys.h"
#include "storage/replication/frames.h"
#include "storage/values/slot.h"

namespace eindb::storage {
namespace {

constexpr std::size_t stream_piece_bytes = std::size_t{1} << 20U;
/// About what it takes to remember that a blob was sent.
constexpr std::size_t bytes_per_sent_blob = 64;

/// The sorted keys that start with `prefix`.
std::span<const std::string_view> keys_under(std::span<const std::string_view> keys,
                                             const std::string& prefix) {
    return {std::ranges::lower_bound(keys, std::string_view(prefix)),
            std::ranges::lower_bound(keys, std::string_view(past_prefix(prefix)))};
}

class StreamWriter final : public ChangeStream {
public:
    StreamWriter(const Blobs& blobs, Cut cut, std::optional<Bookmark> bookmark)
        : blobs_(blobs), cut_(std::move(cut)), bookmark_(std::move(bookmark)) {
        once([this] { frames_.add(FrameKind::head, cut_.head.encode()); });
        if (cut_.head.target.commit > from().commit) plan_changes();
        once([this] { frames_.add(FrameKind::end, ""); });
    }

    const StreamPosition& target() const override { return cut_.head.target; }

    std::span<const std::byte> next() override {
        frames_.clear();
        while (frames_.bytes().size() < stream_piece_bytes) {
            check_job();
            std::deque<Step>& steps = tensor_steps_.empty() ? steps_ : tensor_steps_;
            if (steps.empty()) break;
            if (!steps.front()()) steps.pop_front();
        }
        return bytes_of(frames_.bytes());
    }

private:
    /// Adds a frame or a few, and returns whether it should be called again.
    using Step = std::function<bool()>;
    using RowVisitor = std::function<void(const Row&)>;

    const StreamPosition& from() const { return cut_.head.from; }
    const RowReader& rows() const { return *cut_.rows; }

    void once(std::function<void()> action) {
        steps_.emplace_back([action = std::move(action)] {
            action();
            return false;
        });
    }

    static Step each_row(RowCursor cursor, RowVisitor visit) {
        return [cursor = std::move(cursor), visit = std::move(visit)]() mutable {
            const Row* row = cursor.next();
            if (row != nullptr) visit(*row);
            return row != nullptr;
        };
    }

    static Step each_text(std::span<const std::string_view> texts,
                          std::function<void(std::string_view)> visit) {
        return [texts, visit = std::move(visit)]() mutable {
            if (texts.empty()) return false;
            visit(texts.front());
            texts = texts.subspan(1);
            return true;
        };
    }

    /// The rows under `prefix` that the journal names, or without a journal, all of them.
    Step each_candidate(const std::string& prefix, RowVisitor visit) {
        if (!cut_.recent) return each_row({rows(), prefix}, std::move(visit));
        return each_text(keys_under(cut_.recent->keys, prefix),
                         [this, visit](std::string_view key) {
                             std::optional<std::string> value = rows().get(key);
                             // An empty row goes once it has nothing to hide here, but it may have
                             // at the receiver.
                             if (!value && std::ranges::binary_search(cut_.recent->emptied, key))
                                 value = SlotRow().encode();
                             if (value) visit({std::string(key), std::move(*value)});
                         });
    }

    void plan_changes() {
        const auto add = [this](const Row& row) { add_row(row); };
        if (cut_.recent) {
            steps_.push_back(each_text(cut_.recent->names, [this](std::string_view name) {
                frames_.add(FrameKind::name, name);
            }));
        }
        steps_.push_back(each_candidate(keys::names(""), [this](const Row& row) {
            if (keys::final_stamp(row.key) > from().commit) add_row(row);
        }));
        steps_.push_back(each_row({rows(), keys::times(), keys::time(from().time, 0)}, add));
        steps_.push_back(each_row({rows(), keys::receipt_time(from().time + 1, ""),
                                   keys::receipt_time(target().time + 1, "")},
                                  [this](const Row& row) { add_receipt(row); }));
        steps_.push_back(cut_.recent ? each_touched_tensor() : each_tensor());
    }

    Step each_touched_tensor() {
        std::set<std::uint64_t> tensors;
        for (const std::string_view key : cut_.recent->keys) {
            if (key.starts_with('K') || key.starts_with('V'))
                tensors.insert(keys::number_at(key, 1));
        }
        return [this, tensors = std::move(tensors)]() mutable {
            if (tensors.empty()) return false;
            add_tensor(tensors.extract(tensors.begin()).value());
            return true;
        };
    }

    Step each_tensor() {
        return [this, cursor = RowCursor(rows(), "V")]() mutable {
            const Row* row = cursor.next();
            if (row == nullptr) return false;
            const std::uint64_t tensor = keys::number_at(row->key, 1);
            cursor.skip_to(past_prefix(keys::versions(tensor)));
            add_tensor(tensor);
            return true;
        };
    }

    void add_row(const Row& row) {
        frames_.add(FrameKind::row, Encoder().text(row.key).raw(row.value).take());
    }

    void add_receipt(const Row& time_row) {
        std::string key = keys::receipt(keys::receipt_key_of(time_row.key));
        std::optional<std::string> text = rows().get(key);
        if (!text) return;
        add_row(time_row);
        add_row({std::move(key), std::move(*text)});
    }

    void add_tensor(std::uint64_t tensor) {
        const std::string versions = keys::versions(tensor);
        const bool is_gone =
            cut_.recent && rows().range(versions, past_prefix(versions), 1).empty();
        const std::uint64_t oldest = is_gone ? none_kept : first_kept(rows(), tensor);
        frames_.add(FrameKind::tensor, Encoder().number(tensor).number(oldest).take());

        tensor_steps_.push_back(each_row(
            {rows(), versions, keys::version(tensor, from().commit)}, [this](const Row& row) {
                const auto [version, is_gap] = VersionRow::decode(row.key, row.value);
                if (!is_gap) generations_.insert(version.generation);
                add_row(row);
            }));
        tensor_steps_.emplace_back([this, tensor, table = Step()]() mutable {
            if (table && table()) return true;
            if (generations_.empty()) return false;
            const std::uint64_t generation = generations_.extract(generations_.begin()).value();
            frames_.add(FrameKind::table, Encoder().number(generation).take());
            table = each_candidate(keys::slots(tensor, generation),
                                   [this](const Row& row) { add_slot(row); });
            return true;
        });
    }

    void add_slot(const Row& row) {
        if (cut_.head.is_listing && keys::final_stamp(row.key) < from().edition_floor) {
            const std::string_view slot = keys::without_stamp(row.key);
            if (slot != last_old_slot_) frames_.add(FrameKind::old_slot, row.key);
            last_old_slot_ = slot;
            return;
        }
        const bool has_blobs_there = bookmark_ && row.key <= bookmark_->key &&
                                     keys::final_stamp(row.key) < bookmark_->target.edition_floor;
        const SlotRow slot = SlotRow::decode(row.value);
        Encoder out;
        out.text(row.key).text(row.value);
        for (const BlobRef& blob : {slot.blob, slot.notes.base}) {
            if (!blob) continue;
            const std::optional<BlobRecord> record = BlobRecord::load(rows(), blob);
            if (!record) throw Corruption("a row uses a blob that the catalog does not count");
            if (record->origin.is_after(from().commit) && is_first_use(blob, *record) &&
                !has_blobs_there) {
                add_blob(blob);
            }
            out.number(record->origin.commit).number(record->origin.address);
        }
        frames_.add(FrameKind::slot, out.take());
    }

    /// Only shared blobs need remembering. Past what memory allows, some are sent twice.
    bool is_first_use(const BlobRef& blob, const BlobRecord& record) {
        if (record.uses == 1) return true;
        const std::pair place(blob.kind, blob.address);
        if (const auto sent = uses_to_come_.find(place); sent != uses_to_come_.end()) {
            if (--sent->second == 0) uses_to_come_.erase(sent);
            return false;
        }
        if (uses_to_come_.size() * bytes_per_sent_blob < settings().memory_bytes / 16)
            uses_to_come_.emplace(place, record.uses - 1);
        return true;
    }

    void add_blob(const BlobRef& blob) {
        if (blob.kind == BlobRef::Kind::extent) {
            return blobs_.read_stored(
                blob, frames_.add_unfilled(FrameKind::block, blob.length, blob.checksum));
        }
        const std::optional<std::string> page = rows().get(keys::page(blob.address));
        if (!page || checksum(bytes_of(*page)) != blob.checksum) {
            throw Corruption(
                fmt::format("page {} is missing or does not match its checksum", blob.address));
        }
        frames_.add(FrameKind::page, *page);
    }

    const Blobs& blobs_;
    Cut cut_;
    std::optional<Bookmark> bookmark_;
    FrameWriter frames_;

    /// What is left to do; those of the tensor at hand come first.
    std::deque<Step> steps_;
    std::deque<Step> tensor_steps_;
    /// Those of that tensor's new versions whose tables are yet to be sent.
    std::set<std::uint64_t> generations_;
    std::string last_old_slot_;
    std::map<std::pair<BlobRef::Kind, std::uint64_t>, std::int64_t> uses_to_come_;
};

}  // namespace

std::unique_ptr<ChangeStream> write_stream(const Blobs& blobs, Cut cut,
                                           std::optional<Bookmark> bookmark) {
    return std::make_unique<StreamWriter>(blobs, std::move(cut), std::move(bookmark));
}

}  // namespace eindb::storage
