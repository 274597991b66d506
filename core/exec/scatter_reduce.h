#pragma once

// Folding the slices along an axis into bins. `bins` is an int64 vector that gives each slice a
// number below `size`. A bin takes floats in their order, whatever the threads and the memory.

#include "core/kernels/scatter.h"
#include "core/tensor/tensor.h"

namespace eindb {

/// In one pass if the bins' states fit in memory. The results are cast to `dtype`. Only `window`
/// may be read, and no more of `x` is read than its `slices_demand`.
DensePtr scatter_reduce(const DensePtr& x, std::size_t axis, const DensePtr& bins, Index size,
                        Fold fold, DType dtype, const Region& window, bool exceeds_cache);

/// At the cost of the entries. No bin is empty, and `bins` fits in memory.
SparsePtr scatter_reduce(const SparseTensor& x, std::size_t axis, const DenseTensor& bins,
                         Index size, Fold fold);

}  // namespace eindb
