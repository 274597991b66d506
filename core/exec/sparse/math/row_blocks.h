#pragma once

// Entries as the compressed rows of a matrix: the form that products and sums run on.

#include <algorithm>
#include <functional>
#include <memory>
#include <span>

#include "core/memory/cache.h"
#include "core/tensor/entries.h"

namespace eindb::sparse {

/// Some entries. A row may go on in the next block.
struct RowBlock {
    /// `columns` has this many more items than there are entries, so that kernels can prefetch. It
    /// takes about that many additions to outlast a load from main memory.
    static constexpr std::size_t lookahead = 128;

    std::vector<Index> rows;
    Positions starts;  ///< Where each row's entries start, and lastly their count.
    Positions columns;
    Array values;
    /// Where forms that derive from this block are cached.
    std::uint64_t space = cache::new_space();
};

using RowBlockPtr = std::shared_ptr<const RowBlock>;
using RowBlocks = std::vector<RowBlockPtr>;

/// The entries of a block from `first` up to `end`. They lie in its rows at the places from
/// `first_row` up to `end_row`, of which the outer two may have more.
struct RowSlice {
    const RowBlock* block = nullptr;
    std::size_t first = 0;
    std::size_t end = 0;
    std::size_t first_row = 0;
    std::size_t end_row = 0;

    static RowSlice of(const RowBlock& block);
    static RowSlice of(const RowBlock& block, std::size_t first, std::size_t end);

    Index count() const { return static_cast<Index>(end - first); }
    std::size_t start(std::size_t row) const {
        return std::max<std::size_t>(block->starts[row], first);
    }
    std::size_t stop(std::size_t row) const {
        return std::min<std::size_t>(block->starts[row + 1], end);
    }
    Array values() const { return block->values.slice({{static_cast<Index>(first), count()}}); }
};

/// Adds to `slices` the entries of the ordered `blocks` in the rows from `first` up to `end`.
void find_rows(std::span<const RowBlockPtr> blocks, Index first, Index end,
               std::vector<RowSlice>& slices);

/// Whether the cells of `extents` can be numbered as columns.
bool fits_columns(const Shape& extents);

/// The row-major offsets from the first cell of `region` to its last, with any gaps between.
Range offsets_spanned(const Region& region, const Shape& shape);

/// Each run of entries with one number in `rows` makes a row.
RowBlock compress(const std::vector<Index>& rows, const std::vector<Index>& columns, Array values);

/// Turns the last axis of `entries`, which numbers the cells of `extents`, into axes for those.
Entries with_last_axis_as(const Entries& entries, const Shape& extents);

/// All of `x`, where the first `row_axes` number the rows and the rest the columns. Each part of
/// `x` is a block, which stays in the cache for as long as writes leave that part alone. Empty if
/// `x` has no parts, or is too large. A caller that needs only some entries says so in `used`.
std::optional<RowBlocks> cached_rows(const SparseTensor& x, std::size_t row_axes,
                                     const std::optional<Region>& used = {});

/// The same with the first axis for rows, as products have them, for work that needs only values.
inline std::optional<RowBlocks> cached_values(const SparseTensor& x) {
    return cached_rows(x, x.rank() > 1 ? 1 : 0);
}

/// Visits all of `x` with the cells of the given axes as rows and columns. Full batches of entries
/// are dealt in turn to `partitions`, which run in parallel, each in order. So what a partition
/// gets does not depend on where the parts of `x` end. With no axes at all, only the values have
/// meaning.
void for_each_slice(const SparseTensor& x, const Axes& row_axes, const Axes& column_axes,
                    Index partitions,
                    const std::function<void(Index partition, const RowSlice&)>& visit);

/// Room to add entries straight into a dense result, in place of sorting them. Each partition has a
/// copy of the result. Their number depends on sizes alone, and so do the sums.
struct ScatterRoom {
    Index partitions = 1;
    Reservation memory;

    /// For a result with `row_bytes` in each cell of `extents`. Empty if it does not fit, or is
    /// much larger than `x` while the caller has no use for a dense result.
    static std::optional<ScatterRoom> attempt(const SparseTensor& x, const Shape& extents,
                                              double row_bytes, Layout wanted);
};

}  // namespace eindb::sparse
