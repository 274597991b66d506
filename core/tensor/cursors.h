#pragma once

// Building blocks for streams of entries. They keep whatever order and zeros they are given.

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/tensor/entries.h"

namespace eindb::sparse {

using Cursor = std::unique_ptr<EntryCursor>;

/// A batch that is yet to be computed. It may turn out empty.
using Task = std::function<Entries()>;

/// Enough to keep every thread busy, if there is room for each step of a plan to hold as many. It
/// varies with the load, so it must not shape any arithmetic.
Index batches_at_once();

/// Runs a few tasks at a time in parallel, and yields their results in order.
class TaskCursor : public EntryCursor {
public:
    std::optional<Entries> next() final;
    /// The next batch as a task for the caller to run, while the cursor lives.
    Task take_task();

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

/// Gives tasks, and then an empty function.
using TaskSource = std::function<Task()>;

/// The tasks of each source that `open_next` gives, until it gives an empty one. Tasks may run
/// after their source is gone, but not after `open_next` is.
Cursor chained_tasks(std::function<TaskSource()> open_next);
TaskSource tasks_of(Cursor cursor);

/// Up to `count` batches; none after the last.
std::vector<Entries> next_batches(EntryCursor& cursor, Index count);

/// Reads to the end.
Index count_rest(EntryCursor& cursor);

Cursor no_entries();
Cursor one_batch(Entries entries);

/// The batches of each cursor that `open_next` gives, until it gives null.
Cursor chained(std::function<Cursor()> open_next);
/// The batches of `open(0)` to `open(count - 1)`, each opened when its turn comes.
Cursor chained(Index count, std::function<Cursor(Index)> open);

/// The batches of `open(batch)` for each batch of `source`.
Cursor flat_mapped(Cursor source, std::function<Cursor(const Entries&)> open);

/// Applies `transform` to batches in parallel. It joins the tasks that make them, if there are
/// such, so that a batch goes through a chain of steps while it is in a core's cache.
Cursor transformed(Cursor source, std::function<Entries(const Entries&)> transform);

Cursor filtered(Cursor source, const Region& region);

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
        /// Whether this is one group too large for a batch. `entries` is then only its beginning.
        bool oversized = false;
    };

    GroupReader(Cursor source, std::size_t axes);

    /// Skips what is left of an oversized group.
    std::optional<Groups> next();
    /// The next batch of the oversized group that `next` gave; nothing after its last.
    std::optional<Entries> rest_of_group();

private:
    Cursor source_;
    std::size_t axes_;
    std::optional<Entries> pending_;
    /// The prefix of an oversized group whose end has not been reached.
    std::optional<Coordinate> unfinished_;
};

}  // namespace eindb::sparse
