#pragma once

#include "core/tensor/tensor.h"

namespace eindb {

/// The elements of `input` in row-major order, under another `shape` of the same size. Only
/// `window` of the result may be read.
DensePtr reshape_tensor(const DensePtr& input, const Shape& shape, const Region& window);

/// A box of the input outside which `reshape_tensor` reads nothing for `window`.
Region reshape_demand(const Shape& input, const Shape& shape, const Region& window);

}  // namespace eindb
