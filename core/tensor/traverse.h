#pragma once

#include <optional>

#include "core/base/grid.h"
#include "core/tensor/tensor.h"

namespace eindb {

/// How many elements of `dtype` make a box: the unit of work, sized to stay in a core's cache.
Index box_elements(DType dtype);

/// Enough boxes to keep every thread busy, and few enough to stay in the shared cache.
Index batch_elements(DType dtype);

/// The boxes in which to read `tensor` when order does not matter.
Grid boxes(const DenseTensor& tensor);

/// The shape of those boxes, even for a tensor that is too large to walk as a whole.
Shape box_shape(const DenseTensor& tensor);

/// Fills `out` with `region`, which may be large or empty, box by box in parallel.
void read_parallel(const DenseTensor& tensor, const Region& region, const Array& out);

/// The whole tensor as one contiguous array. Throws `too_large` if it does not fit in memory.
Array read_all(const DenseTensor& tensor);

/// Reads a tensor in row-major order, for encoders and for storage. Each call computes a bounded
/// batch in parallel, and no thread is busy between calls.
class RowMajorReader {
public:
    /// Throws `too_large` if the tensor passes `max_dense_elements`.
    explicit RowMajorReader(DensePtr tensor);

    /// The next elements, flat and contiguous, at most a few MiB; nothing after the last.
    std::optional<Array> next();

private:
    Grid choose_bands();

    DensePtr tensor_;
    Reservation reservation_;
    Grid bands_;
    Index next_band_ = 0;
    Array band_;
    Index band_offset_ = 0;
};

/// Computes every value and keeps none.
void discard(const TensorPtr& tensor);

}  // namespace eindb
