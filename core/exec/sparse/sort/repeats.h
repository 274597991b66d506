#pragma once

// Summing entries that repeat a coordinate.

#include "core/tensor/cursors.h"

namespace eindb::sparse {

/// Adds the element at `term` to that at `sum`, as NumPy would. Neither need be aligned.
using AddElement = void (*)(std::byte* sum, const std::byte* term);
AddElement element_adder(DType dtype);

/// The sums of the entries of all `sources`, which come in any order, by way of a dense `table`
/// that has room for all their cells. Each cell's terms are added in the order they came.
Cursor summed_in_table(const std::vector<Cursor>& sources, const Array& table);

}  // namespace eindb::sparse
