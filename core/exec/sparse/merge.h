#pragma once

// Merges of ordered streams.

#include <functional>
#include <vector>

#include "core/tensor/cursors.h"

namespace eindb::sparse {

/// A stretch of several streams, lined up.
struct Union {
    /// What one stream has in the stretch.
    struct Member {
        Array values;     ///< Not set if there are no `slots`.
        Positions slots;  ///< Where each value stands among the coordinates.
    };

    Array coordinates;  ///< Those that any stream has, in order.
    std::vector<Member> members;

    Index count() const { return coordinates.shape()[1]; }
};

/// Applies `combine` to successive stretches in parallel. The streams lie within `shape`; the cost
/// is least with the longest first.
Cursor merged(std::vector<Cursor> streams, const Shape& shape,
              std::function<Entries(const Union&)> combine);

/// The entries of all the streams, which have one dtype. Where they meet, the last wins.
Cursor overlaid(std::vector<Cursor> streams, const Shape& shape);

}  // namespace eindb::sparse
