#pragma once

#include <optional>

#include "core/graph/expr.h"

namespace eindb {

/// What one pass over a tensor finds. A long double has the range for any square of a double and
/// any sparse shape, and counts exactly up to 2^64.
struct Statistics {
    // These five describe the finite values.
    long double count = 0;
    long double mean = 0;
    long double squared_deviations = 0;
    std::optional<Scalar> min;
    std::optional<Scalar> max;

    long double zeros = 0;
    Index nan = 0;
    Index positive_infinities = 0;
    Index negative_infinities = 0;
    /// The entries of a sparse tensor; for a dense one, its elements.
    Index listed = 0;

    Index non_finite() const { return nan + positive_infinities + negative_infinities; }
    double standard_deviation(int ddof) const;
    void add(const Statistics& other);
};

/// A complex tensor is described by its magnitudes, and unfilled cells count as zeros.
Statistics statistics_of(const Expr& x);

}  // namespace eindb
