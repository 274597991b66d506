#pragma once

#include <cstdint>

#include "core/graph/expr.h"

namespace eindb {

enum class Reduction : std::uint8_t { sum, prod, mean, min, max, any, all, argmin, argmax };

/// NumPy's reduction over `axes`, in any order, with its result dtype. `argmin` and `argmax` count
/// row-major positions over all the reduced axes.
Expr reduce(Reduction reduction, const Expr& x, const Axes& axes, bool keepdims = false);

/// In one pass, dividing by the count less `ddof`.
Expr variance(const Expr& x, const Axes& axes, bool keepdims, double ddof);

/// How many elements go into each result; a sparse shape may have more than 2^64.
double reduced_count(const Expr& x, const Axes& axes);

inline Expr sum(const Expr& x, const Axes& axes, bool keepdims = false) {
    return reduce(Reduction::sum, x, axes, keepdims);
}

}  // namespace eindb
