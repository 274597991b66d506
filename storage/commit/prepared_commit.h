#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "storage/catalog/timeline.h"
#include "storage/commit/catalog_edit.h"
#include "storage/commit/sweep_queue.h"

namespace eindb::storage {

/// A commit that lacks only its number and its time. Its segments have been synced.
struct PreparedCommit {
    /// The rows that do not depend on those two.
    CatalogEdit edit;
    std::vector<std::shared_ptr<Version>> versions;
    /// The last versions of the tensors that are dropped.
    std::vector<VersionPtr> dropped;
    /// Each name that the commit touches; and those of them that now stand for another tensor.
    std::vector<Timeline::Binding> bindings;
    std::vector<std::pair<std::string, std::shared_ptr<Version>>> rebound;
    /// Message and author are set only if the commit frees a name, since that makes no version.
    CommitNote note;
    SweepTasks tasks;
    /// Adds the last rows to the edit, once the versions are complete.
    std::function<void(std::uint64_t commit, std::int64_t time)> after_stamp;
    /// From `Blobs::claim_editions`.
    std::shared_ptr<void> edition_claim;
    /// Held if the edit is so large that memory has room for only one such.
    std::unique_lock<std::timed_mutex> large_commit_turn;

    /// Completes the versions and the edit.
    void stamp(std::uint64_t commit, std::int64_t time);
    /// About the size that the edit will have then.
    std::uint64_t stamped_bytes() const;
};

}  // namespace eindb::storage
