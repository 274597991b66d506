#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "storage/catalog/lineage.h"
#include "storage/commit/journal.h"
#include "storage/commit/prepared_commit.h"

namespace eindb::storage {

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

    /// The blocks that a range of commits brought, and that have lost their last user since.
    struct KeptBlocks {
        std::uint64_t after = 0;
        std::uint64_t last = 0;
        std::vector<LeasePtr> leases{};
    };

    /// Throws `corrupt_data`, having altered nothing, if the catalog has lost commits. On a full
    /// disk it may leave the catalog open for reading only.
    Committer(Folder& folder, Reserve& reserve, RowStore& rows, Segments& segments, Blobs& blobs,
              Timeline& timeline, SweepQueue& sweeps);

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

    /// Writes commits that another database made. The edit holds their rows and the counters.
    /// `names` are those that they touched; without them, all is read from the catalog afresh.
    void adopt(CatalogEdit& edit, const std::optional<std::vector<std::string>>& names,
               SweepTasks tasks);

    /// Use these two only within `between_commits`. While the result of the second is held, the
    /// blocks that the commits since `after` have brought stay readable.
    const Journal& journal() const { return journal_; }
    std::shared_ptr<const KeptBlocks> keep_blocks_since(std::uint64_t after);

    const Lineage& lineage() const { return lineage_; }
    Totals& totals() { return totals_; }
    const Totals& totals() const { return totals_; }

private:
    struct PendingCommit;

    void load();
    void find_abandoned_pages();
    void recover();
    void upgrade_format();
    void write_group(const std::vector<PendingCommit*>& group);
    void apply(CatalogEdit& edit);
    void keep_for_streams(const std::vector<CatalogEdit::FreedBlob>& freed);

    Folder& folder_;
    Reserve& reserve_;
    RowStore& rows_;
    Segments& segments_;
    Blobs& blobs_;
    Timeline& timeline_;
    SweepQueue& sweeps_;
    Totals totals_;

    Lineage lineage_;

    std::mutex writer_mutex_;
    Journal journal_;
    std::vector<std::weak_ptr<KeptBlocks>> kept_blocks_;
    std::atomic<std::uint64_t> epoch_ = 0;
    /// Whether memory may lag behind the catalog, because a write or a recovery did not finish.
    std::atomic<bool> in_doubt_ = false;

    std::mutex queue_mutex_;
    std::condition_variable group_done_;
    std::vector<PendingCommit*> queue_;
    bool has_leader_ = false;
};

}  // namespace eindb::storage
