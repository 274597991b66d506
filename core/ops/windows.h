#pragma once

// Results that each depend on a neighbourhood of the input. They are dense.

#include "core/ops/groups.h"

namespace eindb {

/// Each run of `length` elements along `axis`, on a new last axis. Nothing is copied.
Expr sliding_windows(const Expr& x, std::size_t axis, Index length);

struct Window {
    Index length = 1;
    /// How many of its elements come before the one that it stands for.
    Index before = 0;
    /// With fewer elements than this, the result is NaN.
    Index least_count = 1;
};

/// As pandas' `rolling`: in float64, passing over NaN and the infinities, though a `count` includes
/// those; the variance is that of a sample. Throws `bad_request` for a product or a bitwise one.
Expr rolling(const Expr& x, const Window& window, Statistic statistic, std::size_t axis);

/// The sum of `kernel` times each box of `x` that has its shape, computed in double precision.
Expr correlate(const Expr& x, const Expr& kernel);

}  // namespace eindb
