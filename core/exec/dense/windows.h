#pragma once

// Results that each depend on a neighbourhood of the input.

#include "core/kernels/rolling.h"
#include "core/tensor/tensor.h"

namespace eindb::dense {

/// Each run of `length` elements along `axis`, on a new last axis.
DensePtr sliding_windows(DensePtr x, std::size_t axis, Index length);
/// The box of the input that `window` of those covers.
Region sliding_demand(Region window, std::size_t axis);

/// Along the middle axis of three, of float64. The run for a row starts `before` rows above it, and
/// is cut short at the ends. Throws `too_large` if a few runs of one column do not fit in memory.
DensePtr rolling(DensePtr x, const RollingWindow& run, Index before, const Region& window);
Region rolling_demand(const Shape& shape, Index length, Index before, const Region& window);

/// The sum of `kernel` times each box of `x` that has its shape. Both have one rank, which is not
/// 0, and are float64 or int64.
DensePtr correlate(DensePtr x, DensePtr kernel);
/// The box of the input that `window` of the result needs for this part of the kernel.
Region correlation_demand(const Region& window, const Region& taps);

}  // namespace eindb::dense
