#pragma once

#include <vector>

#include "core/kernels/reduce/reducer.h"
#include "core/tensor/array.h"

namespace eindb::dense {

/// Where the elements of one tile of the input belong.
struct TilePlacement {
    /// For each axis, whether it is reduced. The states are row-major over the others.
    const std::vector<bool>& reduced;
    /// Where the tile's first element stands among all that are reduced, and each axis's step.
    Index position;
    const Shape& position_steps;
};

/// Takes `tile`, whatever its strides, into one state for each of its kept coordinates.
void reduce_tile(const Reducer& reducer, const Array& tile, const TilePlacement& placement,
                 std::byte* states);

}  // namespace eindb::dense
