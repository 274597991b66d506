#pragma once

#include "core/graph/expr.h"
#include "core/kernels/scatter.h"

namespace eindb {

/// Says which of `size` slots each slice along `axis` goes to.
struct Slots {
    /// A dense int64 vector, in bounds.
    Expr numbers;
    Index size = 0;
    std::size_t axis = 0;

    /// In x's layout, and its dtype, which the kernel must take. A sparse `x` leaves no slot empty.
    Expr fold(Fold fold, const Expr& x) const;

    /// How many slices each slot has, ready to broadcast against a result of this rank.
    Expr sizes(std::size_t rank) const;
    /// How many elements of `x` that are not NaN each slot has. It is dense, and broadcasts too.
    Expr counts(const Expr& x) const;

    /// For each slice, its slot's `results`.
    Expr spread(const Expr& results) const;
};

}  // namespace eindb
