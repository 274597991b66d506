#pragma once

// What comparing and merging values find.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/shape.h"

namespace eindb::storage {

struct ValueDifference {
    /// How many elements differ.
    Index elements = 0;
    /// How many of those are NaN, NaT or infinite on either side.
    Index non_finite = 0;
    /// The largest distance among the rest, if there are any and they are not strings.
    std::optional<double> max_abs;

    void add(const ValueDifference& more);
};

/// A summary of some of a tensor's elements, whose size does not follow their number.
struct Places {
    static constexpr std::size_t most_listed = 10;

    Index count = 0;
    /// The least and the greatest index on each axis.
    Coordinate low;
    Coordinate high;
    /// The first few, in row-major order.
    std::vector<Coordinate> first;

    /// `more` has none of these elements.
    void add(const Places& more);
};

/// Whose change a merge keeps where both sides changed a thing differently.
enum class Prefer : std::uint8_t { origin, fork };

}  // namespace eindb::storage
