#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "storage/backup/backup.h"
#include "storage/base/options.h"
#include "storage/catalog/commit_feed.h"
#include "storage/replication/followers.h"
#include "storage/replication/replication.h"
#include "storage/transactions/session.h"

namespace eindb::storage {

struct SnapshotInfo {
    std::string id;
    std::uint64_t commit = 0;
};

struct DatabaseStats {
    std::uint64_t last_commit = 0;
    /// These five count from start-up.
    std::uint64_t commits = 0;
    std::uint64_t syncs = 0;  ///< Of the commit log; concurrent commits share one.
    std::uint64_t reruns = 0;
    std::uint64_t reclaimed_bytes = 0;
    std::uint64_t catalog_rows_read = 0;

    std::uint64_t open_transactions = 0;
    std::uint64_t snapshots = 0;
    std::uint64_t segment_bytes = 0;
    std::uint64_t catalog_bytes = 0;
    std::uint64_t spill_bytes = 0;
    std::uint64_t free_disk_bytes = 0;
    /// False from a failed write to the catalog until it has been reopened.
    bool writable = true;
};

/// One data folder. Every call is safe from any thread, and may wait for the disk. Release
/// sessions, transactions, tensors and backups before the database itself.
class Database : public Session {
public:
    /// Call `configure` first. From here on, the engine's spill files go to this folder. Throws if
    /// the folder is in use, of a newer format, or damaged.
    static std::unique_ptr<Database> open(Options options);

    /// Stages an upload straight into segments or pages. `put` then adopts it without copying, as
    /// do `append` and `write` where blocks line up. What no commit adopts is freed on release.
    virtual Stager& stager() = 0;

    /// Opens a transaction for several requests, and returns its id. The three calls below throw
    /// `not_found` for one that has ended or expired.
    virtual std::string begin(const TransactionOptions& options) = 0;
    /// The transaction does not expire while the result is held: hold it during an upload. It is
    /// `not_found` to all but the holder of the rights that it began with.
    virtual std::shared_ptr<Session> join(std::string_view id, const Rights& rights = {}) = 0;
    /// Ends the transaction. Throws `conflict` if another has changed what it depends on.
    /// `message` replaces that given to `begin`, or else of the last write that had one.
    virtual WriteResult commit(std::string_view id, std::optional<std::string> message,
                               const std::optional<Receipt>& receipt) = 0;
    WriteResult commit(std::string_view id, std::optional<std::string> message) {
        return commit(id, std::move(message), std::nullopt);
    }
    virtual void abort(std::string_view id) = 0;

    /// The text of the receipt under `key`, until it expires.
    virtual std::optional<std::string> receipt(std::string_view key) const = 0;
    /// Leaves a receipt for a failure that a second attempt could not reproduce.
    virtual void keep_receipt(std::string_view key, std::string text) = 0;
    /// Settles the fate of any commit that is in doubt, and throws `conflict` if `key` has a
    /// receipt. `write` does this by itself, and `commit` does not.
    virtual void require_no_receipt(std::string_view key) = 0;

    /// False once their token has expired or been revoked.
    virtual bool honours(const Rights& rights) = 0;
    /// Ends the transactions and the snapshots of a `Rights::holder`.
    virtual void release(std::string_view holder) = 0;

    /// Keeps the latest commit readable until `ttl` passes without a read at it.
    virtual SnapshotInfo create_snapshot(Seconds ttl, const Rights& rights = {}) = 0;
    /// Throws `not_found`, also for a snapshot of another holder.
    virtual void end_snapshot(std::string_view id, const Rights& rights = {}) = 0;

    /// As `CommitFeed::subscribe`. It never waits for the disk.
    virtual CommitFeed::Subscription subscribe(const AwaitedCommit& awaited,
                                               CommitFeed::Wake wake) = 0;

    /// Reads the whole database before it returns. Look at `damage` before trusting the result.
    virtual std::unique_ptr<Backup> backup() = 0;

    virtual Replication& replication() = 0;
    /// Writes and commits wait for these, if the options say so.
    virtual Followers& followers() = 0;

    /// Frees now what the background thread would free soon.
    virtual void reclaim() = 0;

    virtual DatabaseStats statistics() const = 0;
};

}  // namespace eindb::storage
