#pragma once

// Results that each depend on a neighbourhood of the input.

#include "core/kernels/rolling.h"
#include "core/tensor/tensor.h"

namespace eindb::dense {

/// Each run of `length` elements along `axis`, on a new last axis.
DensePtr sliding_windows(DensePtr x, std::size_t axis, Index length);
/// The box of the input that `window` of those covers.
Region sliding_demand(Region window, std::size_t axis);

/// A statistic of the run along `axis` that starts `before` elements ahead of each.
struct Rolling {
    RollingWindow run;
    std::size_t axis = 0;
    Index before = 0;

    /// For a real `x`. Throws `too_large` if a few runs of one column do not fit in memory.
    DensePtr of(DensePtr x, DType dtype, const Region& window) const;
    Region demand(const Shape& shape, const Region& window) const;
};

/// The sum of `kernel` times each box of `x` that has its shape. Both have one rank, which is not
/// 0, and are float64 or int64.
DensePtr correlate(DensePtr x, DensePtr kernel);
/// The box of the input that `window` of the result needs for this part of the kernel.
Region correlation_demand(const Region& window, const Region& taps);

}  // namespace eindb::dense
