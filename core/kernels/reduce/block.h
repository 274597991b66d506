#pragma once

#include "core/base/shape.h"

namespace eindb {

/// Rows of consecutive elements, to be reduced down their columns.
struct DenseRows {
    /// The partial results of this many columns stay in the first-level cache.
    static constexpr Index max_width = 1024;
    /// Narrow rows that follow one another are laid side by side, up to this width.
    static constexpr Index grouped_width = 256;

    const void* data;
    Index rows;
    Index stride;
    Index width;
    /// Where the first row stands among all that are reduced, and the step to the next.
    Index position;
    Index position_step;

    /// How many rows to lay side by side so that they fill vectors: a power of two.
    Index group() const {
        Index group = 1;
        while (stride == width && 2 * group * width <= grouped_width && 8 * group <= rows)
            group *= 2;
        return group;
    }

    template <class T>
    const T* elements() const {
        return static_cast<const T*>(data);
    }
};

}  // namespace eindb
