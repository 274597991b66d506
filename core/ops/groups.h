#pragma once

// Statistics over groups of the slices along an axis.

#include <cstdint>

#include "core/graph/expr.h"

namespace eindb {

/// `count` is that of the elements that are not NaN.
enum class Statistic : std::uint8_t {
    count,
    sum,
    prod,
    min,
    max,
    mean,
    var,
    std,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
};

struct Aggregate {
    Statistic statistic;
    bool skips_nan = false;
};

/// `x` with `size` bins along `axis`, each the aggregate of the slices that have its number in the
/// int64 vector `bins`, which are in bounds. The result is dense, with the dtype of the reduction
/// of that name. An empty bin has the identity, or NaN where there is none.
Expr scatter_reduce(const Expr& x, const Expr& bins, Aggregate aggregate, Index size,
                    std::size_t axis);

struct Groups {
    Expr keys;
    Expr values;
};

/// The sorted distinct `labels`, computed now, and the aggregate of each one's slices. A sparse `x`
/// costs its entries, and gives a sparse result for all but a count.
Groups group_by(const Expr& x, const Expr& labels, Aggregate aggregate, std::size_t axis);

/// As NumPy's. The largest of `x` is found now.
Expr bincount(const Expr& x, const std::optional<Expr>& weights, Index least_size);

}  // namespace eindb
