#pragma once

// NumPy's histogram.

#include <optional>
#include <utility>

#include "core/graph/expr.h"

namespace eindb {

/// The edges of `bins` equal bins over `range`, or over that of `x`, which must then be finite.
Array equal_bin_edges(const Expr& x, Index bins, std::optional<std::pair<double, double>> range);

/// How many values lie in each bin, or the float64 sum of their `weights`. A bin holds its lower
/// edge, and the last its upper edge too. Throws `bad_request` unless `edges` is a rising vector.
Array count_in_bins(const Expr& x, const Array& edges, const std::optional<Expr>& weights);

}  // namespace eindb
