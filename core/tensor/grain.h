#pragma once

// Reconciling the order in which a tensor is cheap to read with the order that a consumer needs.

#include <vector>

#include "core/tensor/blocked.h"

namespace eindb {

/// Whether this many bytes can be read many times without leaving the cache.
bool stays_cached(Index bytes);

/// The default grain: a short row-major run.
Shape row_major_grain(DType dtype, const Shape& shape);

/// The grain of a computed value that went to a temporary file in `pieces`. If it might have been
/// an array, it has the grain of one, so that a sum's order does not depend on whether there was
/// room.
Shape spilled_grain(DType dtype, const Shape& shape, const Shape& pieces);

/// The smallest cell that is a row-major run and spans `grain`.
Shape band_cell(const Shape& shape, const Shape& grain);

/// What must stay in the cache for each block to be loaded once, when the tensor is read in boxes
/// of the shape `cell`, in their row-major order.
Index revisited_bytes(const BlockedTensor& tensor, const Shape& cell);

/// Whether a row-major scan of `window`, box by box, respects the tensor's grain.
bool suits_row_major(const DenseTensor& tensor, const Region& window);

/// The same values within `window`, cheap to read in row-major order. A tensor that is not (a
/// transpose, a product) is computed now, in memory or through one tiled spill.
DensePtr in_row_major(const DensePtr& tensor, const Region& window);

/// A grain for reading the same boxes of `window` from tensors of one shape. If only huge boxes
/// would suit them all, it puts the `operands` in row-major order.
Shape common_grain(std::vector<DensePtr>& operands, const Region& window);

}  // namespace eindb
