#pragma once

#include <cstddef>
#include <cstdint>

#include "core/kernels/reduce/block.h"

namespace eindb {

/// `width` lanes of `depth` elements each. Strides count elements, and one of the two is 1.
struct Plane {
    const void* data = nullptr;
    Index depth = 1;
    Index depth_stride = 1;
    Index width = 1;
    Index width_stride = 1;
    /// Where the first element of a lane stands among all that are reduced, and the next's step.
    Index position = 0;
    Index position_step = 0;
};

/// The kernels of one reduction on one dtype. Each result has a state, of `state_size` bytes, that
/// takes in elements in any number of steps. Rounding errors do not grow with that number.
struct Reducer {
    Index item_size;
    Index state_size;
    /// A block has at most this many groups of rows.
    Index max_groups;
    /// Whether `add` looks at positions.
    bool uses_positions;
    void (*start)(void* states, Index count);
    /// Takes each column of a block, which is within its limits, into one of consecutive states.
    void (*absorb)(const RowBlock& block, void* states);
    void (*merge)(const void* from, void* into, Index count);
    /// Writes the results. Inexact sums and variances are divided by `divisor`.
    void (*finish)(const void* states, double divisor, void* out, Index count);

    /// Takes each lane into one of `plane.width` consecutive states.
    void add(const Plane& plane, std::byte* states) const;
};

enum class Statistic : std::uint8_t { sum, prod, min, max, argmin, argmax, variance, squares };

/// `dtype` is not a half type. `prod` takes no integers below 64 bits, and `variance` and `squares`
/// only floats. Sums of integers have 64 bits, positions are int64, and other results are in
/// `dtype`.
const Reducer& find_reducer(Statistic statistic, DType dtype);

/// The vectorised part of `find_reducer`; null where there is none.
const Reducer* real_reducer(Statistic statistic, DType dtype);

}  // namespace eindb
