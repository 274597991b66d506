#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/kernels/reduce/block.h"
#include "core/kernels/unfilled.h"

namespace eindb {

/// `width` columns of `depth` elements each. Strides count elements, and one of the two is 1.
struct Plane {
    const void* data = nullptr;
    Index depth = 1;
    Index depth_stride = 1;
    Index width = 1;
    Index width_stride = 1;
    /// Where the first element of a column stands among all that are reduced, and the next's step.
    Index position = 0;
    Index position_step = 0;
};

/// What a reduction adds up, if that is all it does before it finishes. Terms may come in any
/// order.
enum class Summands : std::uint8_t { none, elements, squares_under_root };

/// The kernels of one reduction on one dtype. Each result has a state, of `state_size` bytes, that
/// takes in elements in any number of steps. Rounding errors do not grow with that number.
struct Reducer {
    Index item_size;
    Index state_size;
    /// A block has at most this many groups of rows.
    Index max_groups;
    /// Whether `add` looks at positions.
    bool uses_positions;
    Summands summands;
    void (*start)(void* states, Index count);
    /// Takes each column of a block, which is within its limits, into one of consecutive states.
    void (*absorb)(const DenseRows& block, void* states);
    /// Takes some entries of a sparse tensor into one state. `positions` is read only if it
    /// `uses_positions`.
    void (*absorb_entries)(const void* values, const Index* positions, Index count, void* state);
    /// Takes in `count` zeros, which may be more than 2^64. Null unless their number matters.
    void (*absorb_zeros)(double count, void* state);
    void (*merge)(const void* from, void* into, Index count);
    /// Writes the results. Inexact sums and variances are divided by `divisor`.
    void (*finish)(const void* states, double divisor, void* out, Index count);

    /// Takes each column into one of `plane.width` consecutive states.
    void add(const Plane& plane, std::byte* states) const;
};

/// All that either layout needs to carry out one reduction.
struct ReductionKernel {
    const Reducer* reducer = nullptr;
    /// That of the result.
    DType dtype = DType::boolean;
    double divisor = 1;
    UnfilledCells unfilled = UnfilledCells::ignored;
};

/// By the name of its row of kernels. `dtype` is not a half type. "prod" takes no integers
/// below 64 bits, the means no integers at all, "squares", "norm" and the spreads only floats, and
/// "all" only bools. Sums of integers have 64 bits, positions are int64, and other results are in
/// `dtype`.
const Reducer& find_reducer(std::string_view name, DType dtype);

/// The vectorised part of `find_reducer`; null where there is none.
const Reducer* real_reducer(std::string_view name, DType dtype);

}  // namespace eindb
