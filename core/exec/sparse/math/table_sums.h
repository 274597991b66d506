#pragma once

#include "core/kernels/reduce/reducer.h"
#include "core/tensor/tensor.h"

namespace eindb::sparse {

/// The sums, means or norms over all axes but `kept`, added straight into a table so that nothing
/// is sorted or grouped. Null if the table would be too large, or if a mean or a norm needs more
/// range than the table has.
DensePtr table_sums(const SparseTensor& x, const Axes& kept, const ReductionKernel& kernel);

}  // namespace eindb::sparse
