#pragma once

// The arithmetic of reductions over the trailing axes of ordered entries.

#include <memory>

#include "core/ops/reduce.h"
#include "core/sparse/cursors.h"

namespace eindb::sparse {

/// Reduces groups of entries, each to one value, with the unfilled cells as zeros.
class Fold {
public:
    virtual ~Fold() = default;

    /// For entries of `shape` and `from`, grouped by their first `kept` axes.
    static std::unique_ptr<Fold> of(Reduction reduction, DType from, DType to, const Shape& shape,
                                    std::size_t kept);
    /// The sum of squared distances from the mean, over `divisor`.
    static std::unique_ptr<Fold> of_spread(double divisor, DType from, DType to, const Shape& shape,
                                           std::size_t kept);

    /// One value for each of the whole groups that begin at `starts`.
    virtual Array fold_each(const Entries& groups, const Positions& starts) const = 0;
    /// The one value of a group that comes in batches until `next` gives nothing.
    virtual Array fold_one(const std::function<std::optional<Entries>()>& next) const = 0;
};

/// The dtype in which sums and products of `dtype` are kept: uint64, float64 or complex128.
DType accumulator_dtype(DType dtype);

}  // namespace eindb::sparse
