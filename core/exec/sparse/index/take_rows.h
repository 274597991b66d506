#pragma once

// Selecting slices of a tensor by copying its compressed rows. Each function gives null if those
// cannot be cached.

#include "core/tensor/cursors.h"

namespace eindb::sparse {

/// The slices of `x` at points on its leading axes. Each entry of `points` is at a position in the
/// list, followed by that point.
SparsePtr take_cached_rows(const SparseTensor& x, const SparsePtr& points);

/// The entries of `x[rows]`, or of the same rows in reverse.
Cursor scan_cached_rows(const SparseTensor& x, const Range& rows, bool reversed);

}  // namespace eindb::sparse
