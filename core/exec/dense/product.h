#pragma once

#include "core/base/product_axes.h"
#include "core/tensor/tensor.h"

namespace eindb::dense {

/// With at most this many rows or columns, a product is bound by reading its other operand.
inline constexpr Index skinny_extent = 16;

/// Multiplies tile by tile as the result is read, so that the operands may exceed memory. Only
/// `window` of the result may be read.
DensePtr product(const DensePtr& a, const DensePtr& b, const ProductAxes& axes,
                 const Region& window);

}  // namespace eindb::dense
