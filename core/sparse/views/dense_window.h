#pragma once

// The two views that sparse operations take of their dense operands and results.

#include "core/tensor/tensor.h"

namespace eindb::sparse {

DensePtr dense_window(const DensePtr& x, const Region& region);
DensePtr dense_transposed(const DensePtr& x, const Axes& permutation);

}  // namespace eindb::sparse
