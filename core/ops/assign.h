#pragma once

#include <vector>

#include "core/base/index_map.h"
#include "core/graph/expr.h"

namespace eindb {

/// `target[subscripts] = values`, in the terms that `Catalog::write` and `assign` take.
struct RegionWrite {
    Region region;
    Expr values;  ///< In the region's shape and the target's dtype.
};

/// Broadcasts `values` as NumPy's assignment does, and converts them with `convert`.
RegionWrite region_write(const TensorType& target, const std::vector<Subscript>& subscripts,
                         const Expr& values);

/// A copy of `x` with the write applied, in x's layout.
Expr assign(const Expr& x, const RegionWrite& write);

/// `values` as rows to append to a tensor of type `target`: converted, and with a leading axis
/// added if they have one rank less. Throws `shape_mismatch`.
Expr rows_to_append(const TensorType& target, const Expr& values);

/// Zeros of `shape` with `values` at `region`: the gradient of a slice.
Expr embed(const Expr& values, const Region& region, const Shape& shape);

/// Sums `x` down to `shape`, which broadcasts to x's: the gradient of a broadcast.
Expr sum_to_shape(const Expr& x, const Shape& shape);

}  // namespace eindb
