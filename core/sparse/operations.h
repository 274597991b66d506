#pragma once

// What nodes lower to when an input is sparse. The cost follows the entries, never the extent.

#include <cstddef>
#include <vector>

#include "core/base/index_map.h"
#include "core/ops/contraction.h"
#include "core/ops/elementwise_node.h"
#include "core/ops/reduce.h"

namespace eindb::sparse {

/// No entries.
SparsePtr zeros(DType dtype, Shape shape);

/// The bool identity matrix; generated, never stored.
SparsePtr identity(Index size);

/// `kernel` on operands of either layout that broadcast together, for a result that the rules make
/// sparse.
SparsePtr map(Kernel kernel, DType dtype, ElementwiseNode::Unfilled unfilled,
              const std::vector<TensorPtr>& operands);

SparsePtr view(SparsePtr x, const IndexMap& map);
SparsePtr reshape(SparsePtr x, Shape shape);
SparsePtr concatenate(std::vector<SparsePtr> parts, std::size_t axis);
/// The diagonal of the last two axes, whose extents are equal.
SparsePtr diagonal(const SparsePtr& x);

/// `base` with `values`, of the region's shape and base's dtype, in place of `region`.
SparsePtr patched(SparsePtr base, const Region& region, const SparsePtr& values);

/// Both give a `dtype` result, in either layout, without the reduced `axes`, which are ascending.
/// Unfilled cells count as zeros.
TensorPtr reduce(Reduction reduction, const SparsePtr& x, const Axes& axes, DType dtype);
TensorPtr variance(const SparsePtr& x, const Axes& axes, double ddof, DType dtype);

/// At least one operand is sparse. The result is best read in `layout`, but may have either.
TensorPtr product(const TensorPtr& a, const TensorPtr& b, const ProductAxes& axes, Layout layout);

/// Scans the tensor unless it knows.
Index count_entries(const SparseTensor& x);

}  // namespace eindb::sparse
