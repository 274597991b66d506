#pragma once

#include <atomic>

#include "core/exec/sparse/once.h"
#include "core/tensor/entries.h"

namespace eindb::sparse {

/// Reads a dense tensor only where entries point. Once that has cost more than reading all of it
/// would, it is brought into memory, if it fits. Any threads may use one lookup at once.
class DenseLookup {
public:
    /// An entry's numbers on `axes` index the leading axes of `x`, except where those are
    /// broadcast. `expected` is how many entries will come, if that is known.
    DenseLookup(DensePtr x, Axes axes, std::optional<Index> expected);

    const Shape& shape() const { return x_->shape(); }

    /// The whole tensor, contiguous; null while it is not worth its memory.
    const Array* in_memory() const;

    /// How many entries to look up together, at `width` elements each. It is many when the tensor
    /// outgrows the cache, so that each block read serves more than a few.
    Index batch_size(Index width) const;

    /// For each entry, the `trailing` region of the axes that it does not index; flat.
    Array gather(const Entries& entries, const Region& trailing = {}) const;

private:
    std::optional<Array> load() const;
    Array gather_by_box(const Entries& keys, const Region& trailing) const;

    DensePtr x_;
    Axes axes_;
    /// Elements read so far or soon to be.
    mutable std::atomic<double> cost_;
    Once<std::optional<Array>> whole_;
};

}  // namespace eindb::sparse
