#pragma once

// Computing lists of indices, of any length.

#include <memory>
#include <vector>

#include "core/tensor/tensor.h"

namespace eindb {

/// The kernel that counts negative indices from the end, and throws `index_error` for those out of
/// bounds. Its int64 operands are the indices, the extent and the number of the axis.
void resolve_indices(const void* const* operands, void* out, std::size_t count);

/// The int64 [n, rank] coordinates of the first `limit` true elements of a mask that is not empty.
DensePtr true_coordinates(const TensorPtr& mask, Index limit);

/// The [n, 2] pairs (number, position) of int64 [n] `numbers`, in ascending order.
DensePtr numbers_in_order(const DensePtr& numbers);

/// Entries from vectors of one length: one for each axis, then one of priorities, then the values.
/// Of those that coincide it keeps the one with the lowest priority, even if that is a zero.
std::unique_ptr<EntryCursor> first_at_each_coordinate(const std::vector<TensorPtr>& columns);

}  // namespace eindb
