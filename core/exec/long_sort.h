#pragma once

#include <cstdint>

#include "core/tensor/tensor.h"

namespace eindb {

enum class SortResult : std::uint8_t { values, positions };

/// Sorts the rows at `window` of a matrix now, stably and through spills. Its dtype is a
/// `keyed_dtype` or complex128. Throws `too_large` for rows of more than 2^36 elements.
DensePtr sort_long_rows(const DensePtr& rows, const Range& window, SortResult result);

}  // namespace eindb
