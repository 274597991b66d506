#include "storage/transactions/open_transactions.h"

#include <utility>

#include "core/base/job.h"
#include "storage/base/crypto.h"
#include "storage/commit/receipts.h"
#include "storage/transactions/commit_draft.h"
#include "storage/transactions/past.h"
#include "storage/transactions/workspace.h"

namespace eindb::storage {

std::shared_ptr<Transaction> read_committed(Store& store, const When& when, const Rights& rights) {
    ensure(!when.version, "only one tensor is read at a version");
    auto context = std::make_shared<TransactionContext>();
    const bool is_past = !is_now(when);
    Hold past = is_past ? state_of(store, when) : Hold();
    if (when.tag) require_tag_readable(*when.tag, past, rights);
    const std::uint64_t commit =
        context->keep(is_past ? store.timeline.pin(past.commit) : store.timeline.pin_latest());
    const bool intact = !is_past || store.timeline.renew_snapshots(commit) ||
                        commit == store.timeline.last_commit();
    return std::make_shared<Workspace>(View(store, commit, intact, std::move(past.prefix)),
                                       std::move(context), Workspace::Permission::read_only,
                                       rights);
}

/// Each request is a transaction of its own, which commits into this one's view rather than into
/// the database. So requests run in parallel, and one that fails leaves nothing behind.
class OpenTransactions::Open final : public Session {
public:
    Open(Store& store, const TransactionOptions& options)
        : store_(store),
          context_(std::make_shared<TransactionContext>(options.isolation)),
          base_(store, context_->keep(store.timeline.pin_latest()), true),
          view_(base_),
          owner_(options.rights),
          opening_message_(options.message) {}

    std::shared_ptr<Transaction> read(const When& when, const Rights& rights) override {
        if (!is_now(when)) return read_committed(store_, when, rights);
        return std::make_shared<Workspace>(current(), context_, Workspace::Permission::read_only,
                                           rights);
    }

    WriteResult write(const TransactionOptions& options, const Body& body) override {
        std::unique_lock<std::mutex> writing;
        while (true) {
            Workspace work(current(), std::make_shared<TransactionContext>(context_),
                           Workspace::Permission::read_write, options.rights);
            body(work);
            if (options.dry_run) return {};
            if (!work.has_changes()) return with_receipt({}, options.receipt);

            // After a conflict the lock is kept, so that the next run cannot meet another.
            if (!writing) writing = lock_writer();
            const Rebased rebased = rebase(work.finish(), current());
            if (!rebased.conflict.empty()) continue;
            WriteResult outcome = with_receipt(result_of(rebased.changes), options.receipt);
            if (options.message) last_message_ = options.message;
            const std::lock_guard lock(view_mutex_);
            view_.change(rebased.changes);
            return outcome;
        }
    }

    WriteResult commit(std::optional<std::string> message, const std::optional<Receipt>& receipt) {
        const std::unique_lock writing = lock_writer();
        end();
        const Draft draft{base_, context_->take_reads(), view_.changes(), owner_};
        if (draft.changes.empty()) return commit_nothing(store_, receipt);
        if (!message) message = opening_message_ ? opening_message_ : last_message_;

        NameLocks::Owner locks(store_.locks);
        locks.acquire(draft.lock_set());
        CommitAttempt result = commit_draft(draft, message, receipt, *context_);
        if (result.conflict.empty()) return std::move(result.outcome);
        fail(ErrorCode::conflict,
             "the transaction cannot be serialized: {} since it began; nothing was written",
             result.conflict);
    }

    void end() {
        const std::lock_guard lock(view_mutex_);
        ended_ = true;
    }

private:
    /// It needs no sync, since a crash that could lose it ends the transaction too.
    WriteResult with_receipt(WriteResult outcome, const std::optional<Receipt>& receipt) {
        if (receipt) {
            write_receipt(store_, receipt->key, receipt->text(outcome),
                          RowStore::Durability::with_next_sync);
        }
        return outcome;
    }

    std::unique_lock<std::mutex> lock_writer() {
        if (std::unique_lock lock{writer_mutex_, std::try_to_lock}) return lock;
        const Job::Wait wait;
        return std::unique_lock(writer_mutex_);
    }

    View current() {
        const std::lock_guard lock(view_mutex_);
        if (ended_) fail(ErrorCode::not_found, "the transaction ended during this request");
        return view_;
    }

    Store& store_;
    std::shared_ptr<TransactionContext> context_;
    View base_;

    std::mutex view_mutex_;
    View view_;
    bool ended_ = false;

    const Rights owner_;

    /// Held to change `view_` or the messages.
    std::mutex writer_mutex_;
    std::optional<std::string> opening_message_;
    std::optional<std::string> last_message_;
};

std::string OpenTransactions::begin(const TransactionOptions& options) {
    expire();
    std::string id = random_id();
    const std::lock_guard lock(mutex_);
    if (table_.size() >= store_.options.max_transactions) {
        fail(ErrorCode::busy, "{} transactions are open, which is the limit", table_.size());
    }
    table_[id] = {std::make_shared<Open>(store_, options), std::string(options.rights.holder()), 0,
                  deadline_after(store_.options.transaction_idle)};
    return id;
}

std::shared_ptr<Session> OpenTransactions::join(std::string_view id, const Rights& rights) {
    std::unique_lock lock(mutex_);
    Entry& entry = find(id)->second;
    if (entry.holder != rights.holder()) refuse(id);
    ++entry.users;
    const std::shared_ptr<Open> transaction = entry.transaction;
    lock.unlock();
    return {transaction.get(),
            [this, transaction, key = std::string(id)](Session*) { leave(key); }};
}

void OpenTransactions::leave(const std::string& id) {
    const std::lock_guard lock(mutex_);
    const auto found = table_.find(id);
    if (found == table_.end()) return;
    --found->second.users;
    found->second.expiry = deadline_after(store_.options.transaction_idle);
}

WriteResult OpenTransactions::commit(std::string_view id, std::optional<std::string> message,
                                     const std::optional<Receipt>& receipt) {
    return take(id)->commit(std::move(message), receipt);
}

void OpenTransactions::abort(std::string_view id) { take(id)->end(); }

void OpenTransactions::abort_all_of(std::string_view holder) {
    abort_if([&](const Entry& entry) { return entry.holder == holder; });
}

void OpenTransactions::expire() { abort_if(&Entry::has_expired); }

void OpenTransactions::abort_if(const std::function<bool(const Entry&)>& is_doomed) {
    // Declared before the lock, so that their values are released after it.
    Table doomed;
    const std::lock_guard lock(mutex_);
    for (auto entry = table_.begin(); entry != table_.end();) {
        const auto current = entry++;
        if (is_doomed(current->second)) doomed.insert(table_.extract(current));
    }
}

std::size_t OpenTransactions::count() const {
    const std::lock_guard lock(mutex_);
    return table_.size();
}

OpenTransactions::Table::iterator OpenTransactions::find(std::string_view id) {
    const auto found = table_.find(id);
    if (found == table_.end() || found->second.has_expired()) refuse(id);
    return found;
}

void OpenTransactions::refuse(std::string_view id) const {
    fail(ErrorCode::not_found,
         "there is no open transaction '{}'; it has ended, or expired after {} idle seconds", id,
         store_.options.transaction_idle.count());
}

std::shared_ptr<OpenTransactions::Open> OpenTransactions::take(std::string_view id) {
    const std::lock_guard lock(mutex_);
    return table_.extract(find(id)).mapped().transaction;
}

}  // namespace eindb::storage
