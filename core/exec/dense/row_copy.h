#pragma once

#include <span>

#include "core/tensor/tensor.h"

namespace eindb::dense {

/// One row to copy, by its place on the middle axis of two [outer, rows, inner] arrays.
struct RowMove {
    Index from = 0;
    Index to = 0;
};

/// Copies in the order given. `from` begins at row `first_row`; the arrays agree in dtype and in
/// their other extents.
void copy_rows(const Array& from, Index first_row, std::span<const RowMove> moves, const Array& to);

/// `x[:, numbers, :]`, computed now, for an `x` that is far larger than memory. It reads `x` once
/// and in order, and the result passes once through a spill.
DensePtr take_rows_in_bands(const DenseTensor& x, const DenseTensor& numbers);

}  // namespace eindb::dense
