#include "storage/database.h"

#include <utility>

#include "storage/backup/backup.h"
#include "storage/commit/receipts.h"
#include "storage/reclaim/reclaimer.h"
#include "storage/replication/replicator.h"
#include "storage/transactions/commit_draft.h"
#include "storage/transactions/open_transactions.h"
#include "storage/transactions/workspace.h"

namespace eindb::storage {
namespace {

class LocalDatabase final : public Database {
public:
    explicit LocalDatabase(Options options) : store_(std::move(options)) {}

    std::shared_ptr<Transaction> read(const When& when, const Rights& rights) override {
        return read_committed(store_, when, rights);
    }

    WriteResult write(const TransactionOptions& options, const Body& body) override {
        return once_followed(write_here(options, body));
    }

    WriteResult write_here(const TransactionOptions& options, const Body& body) {
        if (options.receipt) require_no_receipt(options.receipt->key);
        // The locks outlast a conflict, so the next run starts from names that cannot change.
        NameLocks::Owner locks(store_.locks);
        for (;; ++reruns_) {
            const auto context = std::make_shared<TransactionContext>(options.isolation);
            Workspace work(View(store_, context->keep(store_.timeline.pin_latest()), true), context,
                           Workspace::Permission::read_write, options.rights);
            body(work);
            if (options.dry_run) return {};
            if (!work.has_changes()) return commit_nothing(store_, options.receipt);

            const Draft draft = work.finish();
            locks.acquire(draft.lock_set());
            CommitAttempt result = commit_draft(draft, options.message, options.receipt, *context);
            if (result.conflict.empty()) return std::move(result.outcome);
        }
    }

    Stager& stager() override {
        store_.committer.ensure_writable();
        return store_.stager;
    }

    std::string begin(const TransactionOptions& options) override { return open_.begin(options); }
    std::shared_ptr<Session> join(std::string_view id, const Rights& rights) override {
        return open_.join(id, rights);
    }
    WriteResult commit(std::string_view id, std::optional<std::string> message,
                       const std::optional<Receipt>& receipt) override {
        return once_followed(open_.commit(id, std::move(message), receipt));
    }
    void abort(std::string_view id) override { open_.abort(id); }

    std::optional<std::string> receipt(std::string_view key) const override {
        return find_receipt(store_.rows, key);
    }
    void keep_receipt(std::string_view key, std::string text) override {
        write_receipt(store_, key, std::move(text), RowStore::Durability::synced);
    }
    void require_no_receipt(std::string_view key) override {
        store_.committer.ensure_writable();
        if (receipt(key)) fail(ErrorCode::conflict, "a request with this key has written already");
    }

    bool honours(const Rights& rights) override { return rights.hold_in(store_); }
    void release(std::string_view holder) override {
        open_.abort_all_of(holder);
        store_.timeline.end_snapshots(holder, std::nullopt);
    }

    SnapshotInfo create_snapshot(Seconds ttl, const Rights& rights) override {
        auto [id, commit] =
            store_.timeline.create_snapshot(ttl, store_.options.max_snapshots, rights.holder());
        return {std::move(id), commit};
    }
    void end_snapshot(std::string_view id, const Rights& rights) override {
        if (store_.timeline.end_snapshots(rights.holder(), id)) return;
        fail(ErrorCode::not_found, "there is no snapshot '{}'; it has ended or expired", id);
    }

    CommitFeed::Subscription subscribe(const AwaitedCommit& awaited,
                                       CommitFeed::Wake wake) override {
        return store_.timeline.feed().subscribe(awaited, std::move(wake));
    }

    std::unique_ptr<Backup> backup() override { return start_backup(store_); }

    Replication& replication() override { return replicator_; }
    Followers& followers() override { return followers_; }

    void reclaim() override { reclaimer_.reclaim_now(); }

    DatabaseStats statistics() const override {
        const Committer::Totals& totals = store_.committer.totals();
        return {.last_commit = store_.timeline.last_commit(),
                .commits = totals.commits,
                .syncs = totals.syncs,
                .reruns = reruns_,
                .reclaimed_bytes = totals.freed_bytes,
                .catalog_rows_read = store_.rows.rows_read(),
                .open_transactions = open_.count(),
                .snapshots = store_.timeline.snapshot_count(),
                .segment_bytes = store_.segments.file_bytes(),
                .catalog_bytes = store_.rows.file_bytes(),
                .spill_bytes = store_.spills.bytes(),
                .free_disk_bytes = store_.folder.free_bytes(),
                .writable = store_.rows.is_writable()};
    }

private:
    /// The write's locks are free by now, so that others commit meanwhile and share its stream.
    WriteResult once_followed(WriteResult outcome) {
        if (outcome.commit) followers_.await(*outcome.commit);
        return outcome;
    }

    Store store_;
    Replicator replicator_{store_};
    Followers followers_{store_.options};
    OpenTransactions open_{store_};
    Reclaimer reclaimer_{store_, [this] { open_.expire(); }};
    std::atomic<std::uint64_t> reruns_ = 0;
};

}  // namespace

std::unique_ptr<Database> Database::open(Options options) {
    return std::make_unique<LocalDatabase>(std::move(options));
}

}  // namespace eindb::storage
