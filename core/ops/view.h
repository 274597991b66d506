#pragma once

// Shape operations. None copies anything, and a read of the result reads only what it needs.

#include <vector>

#include "core/base/index_map.h"
#include "core/graph/expr.h"

namespace eindb {

Expr view(const Expr& x, const IndexMap& map);

/// NumPy's basic indexing.
Expr subscript(const Expr& x, const std::vector<Subscript>& subscripts);
Expr slice(const Expr& x, const Region& region);
/// `count` positions from `start` on one axis.
Expr narrow(const Expr& x, std::size_t axis, Index start, Index count);

Expr transpose(const Expr& x, const Axes& permutation);
Expr swap_axes(const Expr& x, std::size_t a, std::size_t b);
Expr move_axis(const Expr& x, std::size_t from, std::size_t to);
Expr flip(const Expr& x, const Axes& axes);
Expr broadcast_to(const Expr& x, const Shape& shape);
/// `axes` are positions in the result.
Expr expand_dims(const Expr& x, const Axes& axes);
Expr squeeze(const Expr& x, const Axes& axes);

/// One extent may be -1.
Expr reshape(const Expr& x, const Shape& shape);
Expr flatten(const Expr& x);

/// Both promote the parts to one dtype.
Expr concatenate(const std::vector<Expr>& parts, std::size_t axis);
Expr stack(const std::vector<Expr>& parts, std::size_t axis);

/// As NumPy's.
Expr tile(const Expr& x, const Shape& multiples);
Expr repeat(const Expr& x, Index times, std::size_t axis);
Expr diagonal(const Expr& x, Index offset, std::size_t axis1, std::size_t axis2);

/// The same values in `layout`.
Expr with_layout(const Expr& x, Layout layout);

}  // namespace eindb
