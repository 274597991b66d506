#pragma once

// How operations see through views, so as not to sort or expand what they need not.

#include "core/exec/sparse/operations.h"
#include "core/tensor/cursors.h"

namespace eindb::sparse {

/// These keep the layout of `x`, except that rank 0 may come back as either.
TensorPtr sliced(const TensorPtr& x, const Region& region);
TensorPtr rearranged(const TensorPtr& x, const Axes& permutation);

SparsePtr transposed(const SparsePtr& x, const Axes& permutation);

/// A tensor with its axes in the order in which they can be scanned without a sort.
struct Untransposed {
    SparsePtr tensor;
    Axes order;  ///< Which axis of the original each axis is.
};
Untransposed untransposed(const SparsePtr& x);

/// `x`, which has the rank of `shape`, repeated along its axes of extent 1.
SparsePtr broadcast(const SparsePtr& x, const Shape& shape);

/// What `broadcast` was given, if it made `x`; otherwise `x`.
SparsePtr unbroadcast(const SparsePtr& x);

/// `base` without the cells that `removed` lists, and with the entries of `added`. Both are
/// ordered.
SparsePtr edited(const SparsePtr& base, Cursor removed, Cursor added);

}  // namespace eindb::sparse
