#pragma once

// Using what storage knows of each block in the place of its values.

#include <functional>
#include <optional>

#include "core/kernels/kernel.h"
#include "core/tensor/stored_blocks.h"

namespace eindb::dense {

/// The statistics of a region, merged block by block in order. Those of a block that is cut, or
/// has none stored, are computed; so the bits never depend on which are stored.
Statistics region_statistics(const StoredBlocks& tensor, const Region& region, Wanted wanted);

/// A comparison with a constant, or a test such as `isnan`, that gives one answer for all the
/// finite values between two that agree.
struct ElementTest {
    Kernel kernel = nullptr;
    /// What elements are cast to first, which keeps their order.
    DType dtype = DType::float64;
    std::optional<Scalar> constant;
    bool constant_is_first = false;
    /// For `==` and `!=`: the kernel of `<`, since two values must also lie on the same side.
    Kernel side = nullptr;

    /// How many of the elements pass, if their statistics tell.
    std::optional<Index> count(const Statistics& found) const;
    /// Whether they tell that all pass, or that none does.
    bool is_settled(const Statistics& found) const;
};

/// How many elements of `region` pass. `mask` has the test's results for all of `tensor`, and is
/// read only where statistics do not tell.
Index count_passing(const StoredBlocks& tensor, const Region& region, const ElementTest& test,
                    const DenseTensor& mask);

/// Whether a block need not be read, given its number and its statistics.
using Skippable = std::function<bool(Index number, const Statistics&)>;

/// `tensor`, in which each block that can be skipped is filled with one of its own elements.
StoredBlocksPtr skipping(StoredBlocksPtr tensor, Skippable is_skippable);

/// Stored times as their int64 counts, which is what their statistics describe.
StoredBlocksPtr as_counts(StoredBlocksPtr times);

enum class NanRank : std::uint8_t { best, worst };

/// The blocks that cannot hold one of the `count` largest or smallest elements of `region`.
Skippable outside_top(const StoredBlocks& tensor, const Region& region, Index count, bool largest,
                      NanRank nan_rank);

}  // namespace eindb::dense
