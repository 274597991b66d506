#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "storage/commit/prepared_commit.h"

namespace eindb::storage {

/// The time of commits: since 1970, UTC.
std::int64_t now_in_microseconds();

/// The one writer of the catalog. Whichever caller finds it idle writes every commit that is
/// waiting, in one batch with one sync. Safe to call from any thread.
class Committer {
public:
    struct Totals {
        std::atomic<std::uint64_t> commits = 0;
        std::atomic<std::uint64_t> syncs = 0;
        std::atomic<std::uint64_t> freed_bytes = 0;
        /// Erased from the catalog, but in its files until it is compacted.
        std::atomic<std::uint64_t> garbage_bytes = 0;
    };

    /// Throws `corrupt_data`, having altered nothing, if the catalog has lost commits. On a full
    /// disk it may leave the catalog open for reading only.
    Committer(Folder& folder, RowStore& rows, Segments& segments, Blobs& blobs, Timeline& timeline,
              SweepQueue& sweeps);

    /// Reopens the catalog if a write to it has failed, and returns how often that has been done.
    std::uint64_t ensure_writable();

    /// Returns a pin on the new commit, once it is durable and visible. Returns nothing if the
    /// catalog was reopened since `epoch`: a failed commit may have landed then, so check again.
    std::optional<Timeline::Pin> commit(PreparedCommit& prepared, std::uint64_t epoch);

    /// Runs `plan` while the catalog is writable and nothing else writes it, then syncs its edit.
    void maintain(const std::function<void(CatalogEdit&)>& plan);
    /// Runs `action` between commits, whether or not the catalog is writable. It is told
    /// whether a failed write may have landed without memory knowing of it.
    void between_commits(const std::function<void(bool in_doubt)>& action);

    Totals& totals() { return totals_; }
    const Totals& totals() const { return totals_; }

private:
    struct PendingCommit;

    void load();
    void find_abandoned_pages();
    void recover();
    void write_group(const std::vector<PendingCommit*>& group);
    void apply(CatalogEdit& edit);

    Folder& folder_;
    RowStore& rows_;
    Segments& segments_;
    Blobs& blobs_;
    Timeline& timeline_;
    SweepQueue& sweeps_;
    Totals totals_;

    std::mutex writer_mutex_;
    std::atomic<std::uint64_t> epoch_ = 0;
    /// Whether memory may lag behind the catalog, because a write or a recovery did not finish.
    std::atomic<bool> in_doubt_ = false;

    std::mutex queue_mutex_;
    std::condition_variable group_done_;
    std::vector<PendingCommit*> queue_;
    bool has_leader_ = false;
};

}  // namespace eindb::storage
