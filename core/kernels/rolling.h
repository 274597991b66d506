#pragma once

#include <cstdint>
#include <limits>

#include "core/base/shape.h"

namespace eindb {

/// A statistic of the elements in each run of `length` that are not skipped.
struct RollingWindow {
    enum class Statistic : std::uint8_t { sum, mean, min, max, variance, deviation };
    enum class Skips : std::uint8_t { nothing, nan, non_finite };

    Statistic statistic = Statistic::sum;
    Index length = 1;
    /// With fewer elements than this, the result is NaN.
    Index least_count = 1;
    Skips skips = Skips::non_finite;
    /// A variance divides by the count less this.
    double ddof = 1;
    /// What a run finds beyond the ends of its line.
    double padding = std::numeric_limits<double>::quiet_NaN();

    /// The most working space that `roll` takes for each element of the window.
    static constexpr Index state_bytes = 24;
};

/// Writes the statistic of the `count` windows that start at `values[0]`, `values[1]` and so on.
/// `first` is the first one's number along the whole line, which alone settles how each rounds.
void roll(const RollingWindow& window, Index first, Index count, const double* values, double* out);

}  // namespace eindb
