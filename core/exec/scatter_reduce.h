#pragma once

// Folding the slices along an axis into bins. `bins` is an int64 vector that gives each slice a
// number below `size`. A bin takes its slices in their order, whatever the threads and the memory.

#include "core/kernels/scatter.h"
#include "core/tensor/tensor.h"

namespace eindb {

/// Along the middle axis of three, in one pass if the bins' states fit in memory. Only `window`
/// may be read, and no more of `x` is read than its columns without their steps.
DensePtr scatter_reduce(const DensePtr& x, const DensePtr& bins, Index size, Fold fold,
                        const Region& window, bool exceeds_cache);

/// At the cost of the entries. No bin is empty, and `bins` fits in memory.
SparsePtr scatter_reduce(const SparseTensor& x, std::size_t axis, const DenseTensor& bins,
                         Index size, Fold fold);

}  // namespace eindb
