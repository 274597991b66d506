#include "storage/reclaim/sweeper.h"

#include <algorithm>
#include <utility>

#include "storage/catalog/keys.h"
#include "storage/values/slot.h"

namespace eindb::storage {
namespace {

/// Commits wait while an edit is written, so edits are small.
constexpr std::size_t rows_per_edit = 2048;

/// What the sweep remembers of one row in a tensor's list of versions.
struct VersionSummary {
    std::uint64_t commit = 0;
    std::uint64_t number = 0;
    std::int64_t time = 0;
    std::size_t bytes = 0;
    bool is_gap = false;
    bool is_kept = false;
};

/// Decides which rows of one slot some kept edition sees, given the rows newest first.
class SlotFilter {
public:
    explicit SlotFilter(std::span<const std::uint64_t> editions) : editions_(editions) {}

    bool needs(std::uint64_t edition, SlotRow::Kind kind) {
        bool needed = under_patch_;
        for (; !editions_.empty() && editions_.front() >= edition; needed = true) {
            editions_ = editions_.subspan(1);
        }
        under_patch_ = needed && kind == SlotRow::Kind::patch;
        return needed;
    }

private:
    std::span<const std::uint64_t> editions_;
    bool under_patch_ = false;
};

}  // namespace

bool Sweeper::is_due(std::uint64_t tensor, const SweepTask& task) const {
    return task.waits_for.empty() ||
           std::any_of(task.waits_for.begin(), task.waits_for.end(), [&](std::uint64_t commit) {
               return !store_.timeline.is_held(commit, tensor);
           });
}

std::vector<std::uint64_t> Sweeper::sweep(std::uint64_t tensor, const SweepTask& task) {
    KeptEditions kept = sweep_versions(tensor);
    if (task.everywhere) sweep_slots(keys::slots(tensor), kept);
    for (const std::string& slot : task.slots) sweep_slots(slot, kept);
    if (!kept.held_by.empty()) return std::move(kept.held_by);

    if (kept.editions.empty()) erase(keys::first_kept(tensor), 0);
    RowCursor done(store_.rows, keys::sweep_mark(tensor, task.commit),
                   past_prefix(keys::sweep_marks(tensor)));
    while (const Row* row = done.next()) erase(row->key, 0);
    return {};
}

Sweeper::KeptEditions Sweeper::sweep_versions(std::uint64_t tensor) {
    std::unique_lock rules = store_.sweeps.lock_rules();
    if (store_.sweeps.is_paused()) fail(ErrorCode::busy, "the leader's changes have yet to land");
    // A reader pins a version and then asks whether it was pruned, so these go the other way round.
    const std::uint64_t oldest_kept = first_kept(store_.rows, tensor);
    const Timeline::HeldCommits commits = store_.timeline.held_commits(tensor);
    rules.unlock();
    const std::vector<std::uint64_t>& held = commits.for_now;

    KeptEditions kept;
    std::vector<VersionSummary> versions;
    RowCursor cursor(store_.rows, keys::version(tensor, held.back()),
                     past_prefix(keys::versions(tensor)));
    while (const Row* row = cursor.next()) {
        const auto [version, is_gap] = VersionRow::decode(row->key, row->value);
        const std::uint64_t holder = *std::lower_bound(held.begin(), held.end(), version.commit);
        const bool is_current = versions.empty();
        // The commit that removes a hold leaves a task of its own, so this one need not wait.
        const auto hold = std::ranges::lower_bound(commits.durably, version.commit);
        const bool by_right = is_current || is_kept_by_chain(version, oldest_kept) ||
                              (hold != commits.durably.end() && *hold < versions.back().commit);
        const bool is_kept = !is_gap && (by_right || holder < versions.back().commit);
        versions.push_back(
            {version.commit, version.number, version.time, row->value.size(), is_gap, is_kept});
        if (!is_kept) continue;
        kept.editions[version.generation].push_back(version.edition);
        if (is_current) kept.newest_edition = version.edition;
        if (!by_right) kept.held_by.push_back(holder);
    }

    // Oldest first, so that no version ever seems to have lasted into the time of an erased one.
    bool follows_kept = false;
    for (auto row = versions.rbegin(); row != versions.rend(); follows_kept = (row++)->is_kept) {
        if (row->is_kept || (follows_kept && row->is_gap)) continue;
        std::string key = keys::version(tensor, row->commit);
        if (follows_kept) {
            edit_.rows.put(std::move(key), VersionRow::encode_gap(row->number, row->time));
            continue;
        }
        edit_.rows.erase(keys::time(row->time, tensor));
        erase(std::move(key), row->bytes);
    }
    return kept;
}

void Sweeper::sweep_slots(const std::string& prefix, const KeptEditions& kept) {
    RowCursor cursor(store_.rows, prefix);
    for (const Row* row = cursor.next(); row != nullptr;) {
        const std::string slot(keys::without_stamp(row->key));
        const auto editions = kept.editions.find(keys::generation_of(slot));
        SlotFilter filter(editions == kept.editions.end() ? std::span<const std::uint64_t>()
                                                          : editions->second);
        // An empty row is needed only to hide an older one, so it goes last, if that has gone.
        std::vector<std::string> idle_empties;

        for (; row != nullptr && keys::without_stamp(row->key) == slot; row = cursor.next()) {
            const std::uint64_t edition = keys::final_stamp(row->key);
            if (edition > kept.newest_edition) continue;
            const SlotRow decoded = SlotRow::decode(row->value);
            if (!filter.needs(edition, decoded.kind)) {
                edit_.release(decoded);
                erase(row->key, row->value.size());
            } else if (decoded.kind == SlotRow::Kind::empty) {
                idle_empties.push_back(row->key);
            } else {
                idle_empties.clear();
            }
        }
        for (std::string& key : idle_empties) erase(std::move(key), 0);
    }
}

void Sweeper::erase(std::string key, std::size_t value_bytes) {
    erased_bytes_ += value_bytes;
    edit_.rows.erase(std::move(key));
    if (edit_.rows.changes().size() >= rows_per_edit) flush();
}

void Sweeper::flush() {
    if (edit_.rows.changes().empty()) return;
    // Each key stands twice in the catalog's files: in its row, and in the mark that erases it.
    const std::uint64_t garbage = std::exchange(erased_bytes_, 0) + 2 * edit_.rows.bytes();
    store_.committer.maintain([&](CatalogEdit& edit) { edit = std::exchange(edit_, {}); });
    store_.committer.totals().garbage_bytes += garbage;
}

}  // namespace eindb::storage
