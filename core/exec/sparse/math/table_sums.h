#pragma once

#include "core/tensor/tensor.h"

namespace eindb::sparse {

/// The sums over all axes but `kept`, divided by `divisor`, added straight into a table so that
/// nothing is sorted or grouped. Null if the table would be too large.
DensePtr table_sums(const SparseTensor& x, const Axes& kept, double divisor, DType dtype);

}  // namespace eindb::sparse
