#pragma once

// Building blocks for streams of entries. They keep whatever order and zeros they are given.

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/sparse/entries.h"

namespace eindb::sparse {

using Cursor = std::unique_ptr<EntryCursor>;

/// A batch that is yet to be computed. It may turn out empty.
using Task = std::function<Entries()>;

/// Runs a few tasks at a time in parallel, and yields their results in order.
class TaskCursor : public EntryCursor {
public:
    std::optional<Entries> next() final;

private:
    /// An empty function after the last.
    virtual Task next_task() = 0;

    std::vector<Entries> results_;
    std::size_t yielded_ = 0;
    bool exhausted_ = false;
};

/// A `TaskCursor` over a function, which may be move-only and outlives its tasks.
template <class NextTask>
Cursor from_tasks(NextTask next_task) {
    class Adapter final : public TaskCursor {
    public:
        explicit Adapter(NextTask function) : function_(std::move(function)) {}

    private:
        Task next_task() override { return function_(); }
        NextTask function_;
    };
    return std::make_unique<Adapter>(std::move(next_task));
}

Cursor no_entries();
Cursor one_batch(Entries entries);

/// The batches of each cursor that `open_next` gives, until it gives null.
Cursor chained(std::function<Cursor()> open_next);
/// The batches of `open(0)` to `open(count - 1)`, each opened when its turn comes.
Cursor chained(Index count, std::function<Cursor(Index)> open);

/// The batches of `open(batch)` for each batch of `source`.
Cursor flat_mapped(Cursor source, std::function<Cursor(const Entries&)> open);

/// Applies `transform` to batches in parallel.
Cursor transformed(Cursor source, std::function<Entries(const Entries&)> transform);

/// Joins and cuts batches so that all but the last have from `least` to `most` entries.
Cursor rebatched(Cursor source, Index least, Index most);
/// Batches large enough to be worth a task, and no larger than `batch_entries()`.
Cursor rebatched(Cursor source);

/// Every entry of `x`.
Cursor scan_all(const SparseTensor& x);

/// The entries from `first` to `last` inclusive, which are coordinates or prefixes of one length.
Cursor scan_between(const SparsePtr& x, const Coordinate& first, const Coordinate& last);

/// `region`, narrowed on its leading axes to `prefix`.
Region at_prefix(Region region, const Coordinate& prefix);

/// Cuts an ordered stream only between groups: runs of entries that agree on the leading axes.
class GroupReader {
public:
    struct Groups {
        Entries entries;
        /// Whether this is one group too large for a batch. `entries` is then only its beginning,
        /// and the caller scans for the group again.
        bool oversized = false;
    };

    GroupReader(Cursor source, std::size_t axes);

    std::optional<Groups> next();

private:
    void skip_group(const Coordinate& prefix);

    Cursor source_;
    std::size_t axes_;
    std::optional<Entries> pending_;
};

}  // namespace eindb::sparse
