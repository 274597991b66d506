#include "storage/transactions/commit_builder.h"

#include <chrono>
#include <set>
#include <utility>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "storage/catalog/keys.h"
#include "storage/values/block.h"
#include "storage/values/chain.h"

namespace eindb::storage {
namespace {

/// Whether the version packed as `old`, or an earlier one, had other tiles than `next`.
bool is_retiled(const Packing& old, const Packing& next) {
    return old.was_retiled || (old.chunks != Chunking() && old.cell != next.cell);
}

class CommitBuilder {
public:
    CommitBuilder(const View& latest, std::optional<std::string> message,
                  std::optional<std::string> author)
        : store_(latest.store()),
          latest_(latest),
          message_(std::move(message)),
          author_(std::move(author)) {}

    PreparedCommit build(const WorkingStates& changes) {
        prepared_.edition_claim = store_.blobs.claim_editions();
        std::set<std::uint64_t> surviving;
        for (const auto& [name, state] : changes) {
            if (state) surviving.insert(state.version->tensor);
        }
        for (const auto& change : changes) {
            check_job();
            const VersionPtr old = latest_.find(change.first).version;
            if (old && !surviving.contains(old->tensor)) drop(old);
            if (old && Hold::is_document(change.first)) release_hold(*old);
            with_tensor_name(change.first, [&] { bind(change.first, change.second, old); });
        }
        for (const std::uint32_t segment : segments_) store_.segments.sync(segment);
        return std::move(prepared_);
    }

private:
    struct Difference {
        std::string key;
        SlotPtr old;
        SlotPtr slot;
    };

    void drop(const VersionPtr& version) {
        prepared_.dropped.push_back(version);
        prepared_.tasks[version->tensor].everywhere = true;
        store_.blobs.retire(version->edition, 0);
    }

    void release_hold(const Version& document) {
        const Hold hold = Hold::decode(document.attrs, document.commit);
        for (const std::uint64_t tensor : hold.tensors(store_.rows)) {
            prepared_.tasks[tensor].everywhere = true;
        }
    }

    void bind(const std::string& name, const WorkingState& state, const VersionPtr& old) {
        const bool is_rebound = (old ? old->tensor : 0) != (state ? state.version->tensor : 0);
        std::shared_ptr<Version> version;
        if (state) {
            version =
                state.written ? next_version(state) : std::make_shared<Version>(*state.origin);
        }
        prepared_.bindings.emplace_back(name, version);
        if (is_rebound) prepared_.rebound.emplace_back(name, version);
        if (is_rebound && old && !is_document(name))
            prepared_.note = {.message = message_, .author = author_};
        if (state.prune_before > 0 &&
            state.prune_before > first_kept(store_.rows, version->tensor)) {
            prepared_.edit.rows.put(keys::first_kept(version->tensor),
                                    Encoder().number(state.prune_before).take());
            prepared_.tasks[version->tensor].everywhere = true;
        }
    }

    std::shared_ptr<Version> next_version(const WorkingState& state) {
        const VersionPtr& origin = state.origin;
        const bool continues = origin && origin->generation == state.version->generation;
        auto version = std::make_shared<Version>(*state.version);
        version->number = state.number();
        version->message = message_;
        version->author = author_;
        version->packing.was_retiled = origin && is_retiled(origin->packing, version->packing);

        const Content content = state.content(store_.blobs);
        const SlotTable base = continues ? SlotTable::of(store_.blobs, *origin) : SlotTable();
        std::set<std::string> superseded;
        version->edition = state.table ? store_.blobs.new_id() : origin->edition;
        const SlotTable table =
            state.table ? store_slots(*version, base, content, superseded) : base;
        version->entries = version->is_sparse() ? table.total_size() : 0;
        version->stored_bytes = table.stored_bytes();

        if (version->chain == Chain::block) {
            version->previous = origin ? origin->hash : "";
            version->whole = !continues || version->previous.empty();
            const Content before = version->whole ? content.with({}) : Content::of(*origin, base);
            version->changes = digest_changes(store_.blobs, before, content);
        }
        if (origin && origin->chain == Chain::sync) {
            prepared_.tasks[version->tensor].merge({std::move(superseded), !continues});
        }
        if (origin && state.table) store_.blobs.retire(origin->edition, table.memory_bytes());
        prepared_.versions.push_back(version);
        return version;
    }

    /// Adds a row for each slot in which `content` differs from `base`, and returns the table as a
    /// reader will find it.
    SlotTable store_slots(const Version& version, const SlotTable& base, const Content& content,
                          std::set<std::string>& superseded) {
        const std::string generation = keys::slots(version.tensor, version.generation);
        SlotTable::Changes changes;
        std::vector<Difference> differences;
        base.for_each_difference(content.table, [&](const std::string& key, auto& old, auto& slot) {
            differences.push_back({key, old, slot});
        });
        make_storable(content, differences);
        for (const auto& [key, old, storable] : differences) {
            check_job();
            if ((!storable && !old) || same_place(storable, old)) continue;
            const SlotRow row = row_for(storable, old);
            const std::string row_key = generation + key + keys::newest_first(version.edition);
            prepared_.edit.rows.put(row_key, row.encode());
            changes.emplace_back(key, row.applied_to(old, row_key));

            if (old && row.kind != SlotRow::Kind::patch) superseded.insert(generation + key);
            if (old && old->stamp != 0) store_.blobs.retire(old->stamp, old->size);
        }
        SlotTable stored = base.with(std::move(changes));
        stored.remember(store_.blobs, version.edition);
        return stored;
    }

    void make_storable(const Content& content, std::vector<Difference>& differences) {
        if (content.is_sparse()) return write_waiting_pages(content, differences);
        const Zones zones = content.zones();
        const auto convert = [&](Difference& each, const std::function<bool(std::size_t)>& admit) {
            const Zone& zone = zones.of_key(each.key);
            each.slot = storable_block(store_.blobs, each.slot,
                                       content.form(zone, zone.number(each.key)), each.old, admit);
        };
        // Whole blocks are compressed in parallel, and patches are admitted in order.
        std::vector<Difference*> whole_blocks;
        for (Difference& each : differences) {
            check_job();
            if (!each.slot || each.slot->is_plain()) continue;
            if (each.slot->memory.data) {
                whole_blocks.push_back(&each);
            } else {
                convert(each, [this](std::size_t bytes) { return admit_patch(bytes); });
            }
        }
        parallel_for(std::ssize(whole_blocks), [&](Index i) { convert(*whole_blocks[i], {}); });
    }

    void write_waiting_pages(const Content& content, std::vector<Difference>& differences) {
        for (auto& [key, old, page] : differences) {
            check_job();
            if (!page || page->blob) continue;
            const PageBytes bytes{page->memory, content.type.dtype, content.type.shape.size(),
                                  page->size};
            page =
                Slot::over(store_.blobs.write_pages({bytes}, content.packing.compression).front(),
                           page->size, page->last_key);
        }
    }

    /// A commit's rows are in memory about three times over while they are written. So its patches
    /// get a fixed share of the budget, and commits that need much of that take turns.
    bool admit_patch(std::size_t bytes) {
        if (patch_bytes_ + bytes > settings().memory_bytes / 8) return false;
        patch_bytes_ += bytes;
        if (patch_bytes_ > settings().memory_bytes / 256 && !prepared_.large_commit_turn) {
            std::unique_lock turn(store_.large_commit_mutex, std::try_to_lock);
            if (!turn) {
                const Job::Wait wait;
                while (!turn.try_lock_for(std::chrono::milliseconds(50))) check_job();
            }
            prepared_.large_commit_turn = std::move(turn);
        }
        return true;
    }

    /// The result borrows from `slot`.
    SlotRow row_for(const SlotPtr& slot, const SlotPtr& old) {
        if (!slot) return {};
        SlotRow row{.kind = SlotRow::Kind::base, .size = slot->size, .tail = slot->last_key};
        const Slot* holder = slot.get();
        if (!slot->pending.empty()) {
            row.stamp = store_.blobs.new_id();
            row.tail = slot->pending;
            holder = slot->under.get();
            if (old && same_place(slot->under, old)) row.kind = SlotRow::Kind::patch;
        }
        if (holder == nullptr || row.kind == SlotRow::Kind::patch) return row;

        row.blob = holder->blob;
        row.notes = holder == slot.get() ? holder->notes : holder->notes.patched();
        if (row.notes.base) prepared_.edit.retained.push_back({row.notes.base, nullptr});
        prepared_.edit.retained.push_back({holder->blob, holder->lease});
        if (holder->lease && holder->blob.kind == BlobRef::Kind::extent) {
            segments_.insert(holder->blob.extent().segment);
        }
        return row;
    }

    Store& store_;
    const View& latest_;
    std::optional<std::string> message_;
    std::optional<std::string> author_;
    PreparedCommit prepared_;
    std::set<std::uint32_t> segments_;
    std::size_t patch_bytes_ = 0;
};

}  // namespace

PreparedCommit prepare_commit(const View& latest, const WorkingStates& changes,
                              std::optional<std::string> message,
                              std::optional<std::string> author) {
    return CommitBuilder(latest, std::move(message), std::move(author)).build(changes);
}

}  // namespace eindb::storage
