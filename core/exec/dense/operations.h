#pragma once

// What nodes lower to when their inputs are dense; larger topics have headers of their own. Where a
// function takes a `window`, nothing else of its result may be read.

#include "core/base/index_map.h"
#include "core/kernels/kernel.h"
#include "core/tensor/catalog.h"
#include "core/tensor/tensor.h"

namespace eindb::dense {

/// The elements of `input` in row-major order, under another `shape` of the same size.
DensePtr reshape(const DensePtr& input, const Shape& shape, const Region& window);

/// The map for a reshape that only adds or removes axes of extent 1.
std::optional<IndexMap> unit_axes_map(const Shape& input, const Shape& shape);

/// A box of the input outside which `reshape` reads nothing for `window`.
Region reshape_demand(const Shape& input, const Shape& shape, const Region& window);

/// The diagonal of the last two axes, whose extents are equal.
DensePtr diagonal(DensePtr x);

/// The square whose diagonal is `region`.
Region square_around(Region region);

/// Zeros of `shape` with `values` at `region`.
DensePtr embed(DensePtr values, const Region& region, const Shape& shape);

/// `base` with `values`, of the region's shape and base's dtype, in place of `region`. The values
/// are computed now, and the cost follows the blocks touched, however many patches came before.
DensePtr patched(const DensePtr& base, const Region& region, const DensePtr& values);

/// Along the middle axis of three, for int64, float64 or complex128.
DensePtr running_sums(const DensePtr& x, const Region& window);
/// The same for any dtype and any function of the result so far and the next element.
DensePtr running_results(const DensePtr& x, Kernel combine, const Region& window);

/// How many elements of the vector `sorted`, which is not empty, come before each of `values`. Both
/// have one `keyed_dtype`, or one width of strings.
DensePtr insertion_points(DensePtr sorted, DensePtr values, bool after_equals,
                          const Region& window);
/// The same for one number in an int64 vector, reading only a few elements.
Index first_at_least(const DenseTensor& ascending, Index number);

/// `x[:, numbers, :]`, of which `count` rows will be read. If `x` `exceeds_cache`, it is best read
/// only once.
DensePtr take_rows(DensePtr x, const DensePtr& numbers, Index count, bool exceeds_cache);

/// The same along any axis. It reads each tile of a tiled `x` about once.
DensePtr take_slices(const DensePtr& x, const DensePtr& numbers, std::size_t axis,
                     const Region& window, bool exceeds_cache);
/// All of `axis`, and of the other axes what `window` spans.
Region slices_demand(const Shape& input, std::size_t axis, const Region& window);

/// `base` after `values` are set or added at `[:, numbers, :]`. The numbers are ascending.
DensePtr write_rows(DensePtr base, DensePtr numbers, DensePtr values, WriteOp op);

}  // namespace eindb::dense
