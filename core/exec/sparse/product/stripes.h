#pragma once

// A matrix times a vector that outgrows a core's cache. Row by row, nearly every entry would wait
// for memory. So the entries are regrouped into stripes of columns, and many rows take their terms
// from one stripe of the vector before the next. Each sum keeps the order of its terms.

#include "core/exec/sparse/product/row_kernels.h"

namespace eindb::sparse {

class Stripes {
public:
    /// For cached `blocks` with `width` columns; the result is cached as they are. Empty if stripes
    /// would not be quicker, or do not fit.
    static std::optional<Stripes> of(const RowBlocks& blocks, Index width);

    /// How many entries to multiply together, so that each part of the vector is used a few times.
    Index worthwhile_entries() const { return worthwhile_entries_; }

    /// `out[row - first_row] += value * vector[column]`, for the rows from `begin` up to `end`.
    void gather(Index begin, Index end, const void* vector, Index first_row,
                const Array& out) const;

private:
    struct Block;

    std::shared_ptr<const Block> regrouped(const RowBlock& block) const;

    unsigned column_bits_ = 0;
    Index count_ = 0;
    Index worthwhile_entries_ = 0;
    std::vector<std::shared_ptr<const Block>> blocks_;
};

}  // namespace eindb::sparse
