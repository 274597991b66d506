#pragma once

#include <optional>
#include <vector>

#include "core/base/shape.h"

namespace eindb {

/// `count` indices from `start`, a positive `step` apart.
struct Range {
    Index start = 0;
    Index count = 0;
    Index step = 1;

    Index at(Index position) const { return start + position * step; }
    Index last() const { return at(count - 1); }
    bool contains(Index index) const {
        return index >= start && (index - start) % step == 0 && (index - start) / step < count;
    }
    /// The positions, within this range, of its indices that lie in [begin, end).
    Range positions_within(Index begin, Index end) const;

    bool operator==(const Range&) const = default;
};

/// A strided box: one range for each axis.
using Region = std::vector<Range>;

Region whole(const Shape& shape);
Shape shape_of(const Region& region);
bool is_empty(const Region& region);

/// The part of `outer` at the positions `inner`.
Region subregion(const Region& outer, const Region& inner);

/// The inverse of `subregion`: where `inner`, all of which lies in `outer`, stands in it.
Region relative_to(const Region& outer, const Region& inner);

/// The exact common elements, if there are any.
std::optional<Region> intersection(const Region& a, const Region& b);

/// A small region that contains both.
Region hull(const Region& a, const Region& b);

}  // namespace eindb
