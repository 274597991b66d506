#pragma once

// Reading and writing at listed points: what every advanced index comes down to.

#include <vector>

#include "core/graph/expr.h"

namespace eindb {

/// n points on consecutive axes of a tensor.
struct Points {
    std::size_t first_axis = 0;
    /// For each of those axes, the dense int64 [n] indices, which are in bounds.
    std::vector<Expr> indices;

    Index count() const { return indices[0].shape()[0]; }
    std::size_t end_axis() const { return first_axis + indices.size(); }

    /// `shape` with one axis of extent n in place of the points' axes.
    Shape taken_shape(const Shape& shape) const;
};

/// The elements of `x` at the points, in x's layout.
Expr take_points(const Expr& x, const Points& points);

/// A copy of `x` with `values`, in x's dtype and the taken shape, at the points. Of repeated
/// points, the last wins.
Expr put_points(const Expr& x, const Points& points, const Expr& values);

/// Dense zeros of `shape` plus floating `values` at the points: the gradient of `take_points`.
Expr sum_at_points(const Shape& shape, const Points& points, const Expr& values);

}  // namespace eindb
