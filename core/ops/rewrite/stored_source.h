#pragma once

#include <optional>

#include "core/graph/expr.h"
#include "core/tensor/stored_blocks.h"

namespace eindb {

/// A stored tensor of real numbers and many blocks, which an expression only views, reshapes or
/// widens. Stored times count as int64 under `counts_of`.
struct StoredSource {
    StoredBlocksPtr tensor;
    /// What the expression shows of it, each element once; empty if it is not as simple as that.
    std::optional<Region> region;

    static std::optional<StoredSource> of(const Expr& x);

    /// Whether the region has enough whole blocks to be taken block by block. This follows from
    /// shapes alone, so a result has the same bits whether or not statistics are at hand.
    bool has_whole_blocks() const;
    /// Whether all of a block lies in the region.
    bool holds_block(Index number) const;
    /// Whether a sample of the blocks has one with statistics that are `useful`.
    bool has_statistics(const std::function<bool(const Statistics&)>& useful = {}) const;
};

/// `x`, which has a stored source, with `tensor` in the place of that.
Expr with_source(const Expr& x, const TensorPtr& tensor);

/// The operand, if `x` is a cast that is yet to be computed.
const Expr* cast_operand(const Expr& x);

/// The value of a constant, or of a number that has been computed, perhaps broadcast.
std::optional<Scalar> known_number(const Expr& x);

}  // namespace eindb
