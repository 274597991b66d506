#pragma once

// Comparing contiguous arrays of one dtype and size. Two elements are the same if their bits are,
// or if both are NaN. So -0.0 differs from 0.0.

#include <cstdint>
#include <vector>

#include "core/tensor/array.h"
#include "storage/base/differences.h"

namespace eindb::storage {

/// For each element, 1 if it differs and otherwise 0.
std::vector<std::uint8_t> differing_elements(const Array& a, const Array& b);

ValueDifference compare_elements(const Array& a, const Array& b);

}  // namespace eindb::storage
