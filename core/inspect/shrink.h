#pragma once

#include "core/tensor/tensor.h"

namespace eindb {

/// A real [height, width, channels] tensor as float64, with one value for each box of `rows` by
/// `columns`: the mean if it is dense, and the entry of largest magnitude if it is sparse. Either
/// way, a box with a non-finite value gives one.
Array shrink(const TensorPtr& image, Index rows, Index columns);

}  // namespace eindb
