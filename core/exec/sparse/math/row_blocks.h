#pragma once

// Entries as the compressed rows of a matrix: the form that products and sums run on.

#include <functional>
#include <memory>

#include "core/tensor/entries.h"

namespace eindb::sparse {

/// One batch. A row may go on in the next block.
struct RowBlock {
    /// `columns` has this many more items than there are entries, so that kernels can prefetch. It
    /// takes about that many additions to outlast a load from main memory.
    static constexpr std::size_t lookahead = 128;

    std::vector<Index> rows;
    Positions starts;  ///< Where each row's entries start, and lastly their count.
    Positions columns;
    Array values;
};

using RowBlocks = std::vector<RowBlock>;

/// Whether the cells of `extents` can be numbered as columns.
bool fits_columns(const Shape& extents);

/// Each run of entries with one number in `rows` makes a row.
RowBlock compress(const std::vector<Index>& rows, const std::vector<Index>& columns, Array values);

/// All of `x`, where the first `row_axes` number the rows and the rest the columns. It stays in the
/// cache for later requests. Null if `x` is not lasting content, or is too large.
std::shared_ptr<const RowBlocks> cached_rows(const SparseTensor& x, std::size_t row_axes);

/// Visits all of `x` with the cells of the given axes as rows and columns. The blocks are dealt in
/// turn to `partitions`, which run in parallel, each in order.
void for_each_block(const SparseTensor& x, const Axes& row_axes, const Axes& column_axes,
                    Index partitions,
                    const std::function<void(Index partition, const RowBlock&)>& visit);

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
