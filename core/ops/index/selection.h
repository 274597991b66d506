#pragma once

#include <vector>

#include "core/ops/gather.h"
#include "core/ops/index/points.h"

namespace eindb {

/// An advanced index taken apart: a basic index, a transpose that brings the axes indexed by arrays
/// together, and the points that those arrays name.
struct Selection {
    /// The subscripts, with a whole slice for each axis that an array indexes.
    std::vector<Subscript> basic;
    /// Where those slices stand in `basic`, one for each of `points.indices`.
    std::vector<std::size_t> slots;
    /// The transpose of `x[basic]`.
    Axes order;
    /// Both steps as one map.
    IndexMap map;
    Points points;
    /// NumPy's shape for `x[subscripts]`.
    Shape shape;

    /// `x[subscripts]`.
    Expr from(const Expr& x) const;
};

/// Computes any masks. Throws `index_error`, now or when the indices are computed. At least one of
/// `subscripts` is an array.
Selection select(const Shape& shape, const std::vector<AdvancedSubscript>& subscripts);

/// The same subscripts, if none of them is an array.
std::optional<std::vector<Subscript>> only_basic(const std::vector<AdvancedSubscript>& subscripts);

/// The one subscript, if it is a mask that fits the leading axes of `shape`.
std::optional<Expr> lone_mask(const Shape& shape, const std::vector<AdvancedSubscript>& subscripts);

}  // namespace eindb
