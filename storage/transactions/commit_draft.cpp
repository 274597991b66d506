#include "storage/transactions/commit_draft.h"

#include <utility>

#include "core/base/job.h"
#include "storage/commit/receipts.h"
#include "storage/transactions/commit_builder.h"

namespace eindb::storage {
namespace {

/// A commit that makes no version may use the reserve, since it is how a full disk is emptied.
void find_space(Store& store, const PreparedCommit& prepared) {
    const std::uint64_t bytes = prepared.stamped_bytes();
    if (prepared.versions.empty()) return store.reserve.require_space_to_delete(bytes);
    store.rows.require_space(2 * bytes);
}

/// As `Committer::commit`. A flush that found no room fails the catalog's next write, whatever its
/// size, so a commit that frees space is worth another try once the catalog is reopened.
std::optional<Timeline::Pin> try_commit(Store& store, PreparedCommit& prepared, std::uint64_t epoch,
                                        bool may_retry) {
    try {
        return store.committer.commit(prepared, epoch);
    } catch (const Error& error) {
        if (may_retry && prepared.versions.empty() && error.code() == ErrorCode::disk_full)
            return std::nullopt;
        throw;
    }
}

WriteResult result_of_commit(const PreparedCommit& prepared, std::uint64_t commit) {
    WorkingStates committed;
    for (const auto& [name, version] : prepared.bindings) {
        committed.emplace(name, WorkingState::committed(version));
    }
    WriteResult outcome = result_of(committed);
    outcome.commit = commit;
    outcome.unix_microseconds = prepared.note.time;
    return outcome;
}

}  // namespace

CommitAttempt commit_draft(const Draft& draft, const std::optional<std::string>& message,
                           const std::optional<Receipt>& receipt, TransactionContext& context) {
    Store& store = draft.base.store();
    draft.rights.confirm(store);
    constexpr int most_retries = 3;
    for (int attempt = 0;; ++attempt) {
        check_job();
        const std::uint64_t epoch = store.committer.ensure_writable();
        const Timeline::Pin pin = store.timeline.pin_latest();
        const View latest(store, pin.commit(), true);
        Rebased rebased = rebase(draft, latest);
        if (!rebased.conflict.empty()) return {.conflict = std::move(rebased.conflict)};

        PreparedCommit prepared =
            prepare_commit(latest, rebased.changes, message, draft.rights.author());
        if (receipt) {
            prepared.after_stamp = [&](std::uint64_t commit, std::int64_t time) {
                add_receipt(prepared.edit.rows, receipt->key,
                            receipt->text(result_of_commit(prepared, commit)), time);
            };
        }
        find_space(store, prepared);
        std::optional<Timeline::Pin> landed =
            try_commit(store, prepared, epoch, attempt < most_retries);
        if (!landed) continue;
        return {.outcome = result_of_commit(prepared, context.keep(std::move(*landed)))};
    }
}

WriteResult commit_nothing(Store& store, const std::optional<Receipt>& receipt) {
    if (receipt)
        write_receipt(store, receipt->key, receipt->text({}), RowStore::Durability::synced);
    return {};
}

WriteResult result_of(const WorkingStates& changes) {
    WriteResult outcome;
    for (const auto& [name, state] : changes) {
        if (state && !is_document(name)) outcome.tensors.push_back(state.info(name));
    }
    return outcome;
}

}  // namespace eindb::storage
