#pragma once

// NumPy's ways to place a quantile among sorted values, most of them Hyndman and Fan's.

#include <string_view>

#include "core/graph/expr.h"

namespace eindb {

struct QuantileMethod {
    std::string_view name;
    /// Whether a quantile may lie between two elements.
    bool interpolates;
    /// Where the fractions `q` lie among `n` values, counted from 0; it may be past either end.
    Expr (*position)(const Expr& q, const Expr& n);
};

/// Throws `bad_request` for a name that NumPy lacks.
const QuantileMethod& quantile_method(std::string_view name);

}  // namespace eindb
