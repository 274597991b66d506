#pragma once

// Sorting and order statistics. Every sort is stable, and puts NaN and NaT last.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/graph/expr.h"

namespace eindb {

/// As NumPy's. A row may exceed memory, but computing one of over 2^36 throws `too_large`.
Expr sort(const Expr& x, std::size_t axis);
Expr argsort(const Expr& x, std::size_t axis);

/// What sorting the rows of a matrix would put at the int64 `positions`, which are [k] or
/// [rows, k] and not negative. A few of them take time in proportion to a row's length.
Expr order_statistics(const Expr& rows, const Expr& positions);

/// The vector that `take` with the permutation `order` turns into the int64 `values`.
Expr unsorted(const Expr& values, const Expr& order);

/// Whether a value goes before or after those that equal it.
enum class Side : std::uint8_t { left, right };

/// As NumPy's `searchsorted`.
Expr search_sorted(const Expr& sorted, const Expr& values, Side side);

/// All that NumPy's `unique` can give. How many values there are is found at once; the rest is
/// lazy.
struct Distinct {
    Expr values;
    /// Where each value first occurs.
    Expr firsts;
    /// For each element, the position of its value.
    Expr inverse;
    Expr counts;
};

enum class Nans : std::uint8_t { equal, distinct };

Distinct distinct(const Expr& vector, Nans nans);
/// Of the slices along axis 0, in lexical order. One with a NaN equals no other.
Distinct distinct_slices(const Expr& x);

/// Small integers that compare as the elements of a vector sort.
Expr ranks_of(const Expr& x);

struct Best {
    Expr values;
    Expr indices;
};

/// The `count` largest or smallest elements along `axis`, dense: best first, ties by lower index,
/// NaN last. A row may exceed memory.
Best top_elements(const Expr& x, Index count, std::size_t axis, bool largest);

struct QuantileOptions {
    /// One of NumPy's.
    std::string_view method = "linear";
    bool ignores_nan = false;
    /// In the shape of the values, or with the extents of the axes.
    std::optional<Expr> weights{};
};

/// As NumPy's; `fractions`, whose values lie in [0, 1], gives the leading axes of the result.
Expr quantile(const Expr& x, const Expr& fractions, const Axes& axes, bool keepdims,
              const QuantileOptions& options);
Expr median(const Expr& x, const Axes& axes, bool keepdims, bool ignores_nan);

}  // namespace eindb
