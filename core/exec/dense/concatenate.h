#pragma once

#include <algorithm>
#include <vector>

#include "core/tensor/tensor.h"

namespace eindb::dense {

/// Where the parts of a concatenation lie along its axis.
struct Seams {
    std::size_t axis = 0;
    /// Where each part starts, then where the last ends.
    std::vector<Index> offsets{0};

    std::size_t part_at(Index index) const {
        return std::ranges::upper_bound(offsets, index) - offsets.begin() - 1;
    }

    /// The positions within `region` that fall in a part.
    Region positions_in(std::size_t part, const Region& region) const {
        Region positions = whole(shape_of(region));
        positions[axis] = region[axis].positions_within(offsets[part], offsets[part + 1]);
        return positions;
    }

    /// The same elements, in the part's own coordinates.
    Region within(std::size_t part, const Region& region) const {
        Region own = subregion(region, positions_in(part, region));
        own[axis].start -= offsets[part];
        return own;
    }
};

/// Only `window` of the result may be read.
DensePtr concatenate(const TensorType& type, std::vector<DensePtr> parts, const Seams& seams,
                     const Region& window);

}  // namespace eindb::dense
