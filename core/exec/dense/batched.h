#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "core/kernels/fourier.h"
#include "core/kernels/kernel.h"
#include "core/tensor/tensor.h"

namespace eindb::dense {

/// Work that needs one whole item at a time: a row to sort, a matrix to factor. Axis 0 of its
/// operands and of its result counts the items.
struct ItemWork {
    /// The most memory that `compute` takes for each item, besides `out`.
    Index working_bytes = 0;
    /// Fills the contiguous `out`, which is not empty, with the results for `items`. Several
    /// threads call it at once.
    std::function<void(const std::vector<DensePtr>& operands, const Range& items, const Array& out)>
        compute;
};

/// Computes the items in `window` now; there may be more of them than memory holds. Throws
/// `too_large`, naming `purpose`, if even one does not fit.
DensePtr compute_items(const TensorType& type, std::vector<DensePtr> operands, const Range& window,
                       const ItemWork& work, std::string_view purpose);

/// All of `shape` on its other axes, at `items` on the first.
Region item_region(const Shape& shape, const Range& items);

/// A contiguous copy of those elements, which the caller may overwrite.
Array read_items(const DenseTensor& x, const Range& items);

// Work on rows of `length` elements, whose dtype is a `keyed_dtype`. `argsort_rows` also takes
// complex128.

/// Given a second operand with a few int64 positions for each row, it sorts only those, and leaves
/// anything at the others.
ItemWork sort_rows(Index length);
ItemWork argsort_rows(DType dtype, Index length);

/// Puts each element of an int64 row where the second operand, a permutation, says.
ItemWork scatter_rows(Index length);

/// Gives int64 [2, count] for each row: the positions of its best elements, and then the elements
/// themselves, which `unpack_kernel` takes out again.
ItemWork top_of_rows(DType dtype, Index length, Index count, bool largest);
Kernel unpack_kernel(DType dtype);

/// On rows of the dtype and length that the transform takes.
ItemWork fourier_rows(const Fourier& fourier);

}  // namespace eindb::dense
