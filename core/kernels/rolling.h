#pragma once

#include <cstdint>

#include "core/base/shape.h"

namespace eindb {

/// A statistic of the finite elements in each run of `length`.
struct RollingWindow {
    enum class Statistic : std::uint8_t { sum, mean, min, max, sample_variance };

    Statistic statistic = Statistic::sum;
    Index length = 1;
    /// With fewer finite elements than this, the result is NaN.
    Index least_count = 1;

    /// The most working space that `roll` takes for each element of the window.
    static constexpr Index state_bytes = 24;
};

/// Writes the statistic of the `count` windows that start at `values[0]`, `values[1]` and so on.
/// `first` is the first one's number along the whole line, which alone settles how each rounds.
void roll(const RollingWindow& window, Index first, Index count, const double* values, double* out);

}  // namespace eindb
