#pragma once

// Sorting and order statistics. Every sort is stable, and puts NaN last.

#include <cstdint>
#include <vector>

#include "core/graph/expr.h"

namespace eindb {

/// As NumPy's. Computing either throws `too_large` if one row does not fit in memory.
Expr sort(const Expr& x, std::size_t axis);
Expr argsort(const Expr& x, std::size_t axis);

struct Best {
    Expr values;
    Expr indices;
};

/// The `count` largest or smallest elements along `axis`, dense: best first, ties by lower index,
/// NaN last. A row may exceed memory.
Best top_elements(const Expr& x, Index count, std::size_t axis, bool largest);

/// What to take when a quantile falls between two elements.
enum class Interpolation : std::uint8_t { linear, lower, higher, nearest, midpoint };

/// As NumPy's; `fractions`, whose values lie in [0, 1], gives the leading axes of the result.
Expr quantile(const Expr& x, const Expr& fractions, const Axes& axes, bool keepdims,
              Interpolation interpolation);
Expr median(const Expr& x, const Axes& axes, bool keepdims);

}  // namespace eindb
