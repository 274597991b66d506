#pragma once

// What nodes lower to when an input is sparse. The cost follows the entries, never the extent.

#include <cstddef>
#include <vector>

#include "core/base/index_map.h"
#include "core/base/product_axes.h"
#include "core/kernels/kernel.h"
#include "core/kernels/reduce/reducer.h"
#include "core/tensor/tensor.h"

namespace eindb::sparse {

/// The bool identity matrix; generated, never stored.
SparsePtr identity(Index size);

/// `kernel` on operands of either layout that broadcast together, for a result that the rules make
/// sparse.
SparsePtr map(Kernel kernel, DType dtype, Unfilled unfilled,
              const std::vector<TensorPtr>& operands);

SparsePtr view(SparsePtr x, const IndexMap& map);
/// Keeps the layout of `x`, unless the result has rank 0.
TensorPtr view_either(const TensorPtr& x, const IndexMap& map);
SparsePtr reshape(SparsePtr x, Shape shape);
SparsePtr concatenate(std::vector<SparsePtr> parts, std::size_t axis);
/// The diagonal of the last two axes, whose extents are equal.
SparsePtr diagonal(const SparsePtr& x);

/// `base` with `values`, of the region's shape and base's dtype, in place of `region`.
SparsePtr patched(SparsePtr base, const Region& region, const SparsePtr& values);

/// The result, in either layout, lacks the reduced `axes`, which are ascending.
TensorPtr reduce(const SparsePtr& x, const Axes& axes, const ReductionKernel& kernel);

/// At least one operand is sparse. The result is best read in `layout`, but may have either.
TensorPtr product(const TensorPtr& a, const TensorPtr& b, const ProductAxes& axes, Layout layout);

/// The int64 positions of the `count` best elements of each row of a matrix.
DensePtr top_of_rows(const SparseTensor& rows, Index count, bool largest);

/// Reads and writes at points, given by int64 [n] `indices` for each axis from `first` on. The
/// points are in bounds. Of repeated points, the last is written.
SparsePtr take_points(const SparseTensor& x, std::size_t first,
                      const std::vector<DensePtr>& indices);
SparsePtr put_points(const SparseTensor& x, std::size_t first, const std::vector<DensePtr>& indices,
                     const SparseTensor& values);

/// From int64 [n, rank] `coordinates` and [n] `values`. Repeats are summed. Throws `index_error`.
SparsePtr from_columns(const Shape& shape, const DenseTensor& coordinates,
                       const DenseTensor& values);

/// Scans the tensor unless it knows.
Index count_entries(const SparseTensor& x);

}  // namespace eindb::sparse
