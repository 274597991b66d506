#pragma once

#include "core/graph/expr.h"
#include "core/kernels/scatter.h"

namespace eindb {

/// Says which of `size` bins each slice along `axis` goes to.
struct Bins {
    /// A dense int64 vector, in bounds.
    Expr numbers;
    Index size = 0;
    std::size_t axis = 0;

    /// In x's layout, and the `folded_dtype` of its own, which the kernel must take. A sparse `x`
    /// leaves no bin empty.
    Expr fold(Fold fold, const Expr& x) const;
    /// The same cast to `dtype`, so that a large result is never kept in the wider one.
    Expr fold(Fold fold, const Expr& x, DType dtype) const;

    /// How many slices each bin has, ready to broadcast against a result of this rank.
    Expr sizes(std::size_t rank) const;
    /// How many elements of `x` that are not NaN each bin has. It is dense, and broadcasts too.
    Expr counts(const Expr& x) const;

    /// For each slice, its bin's `results`.
    Expr spread(const Expr& results) const;
};

}  // namespace eindb
