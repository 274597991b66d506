#pragma once

#include <cstddef>

#include "core/base/dtype.h"

namespace eindb {

/// Computes `count` contiguous results from as many contiguous elements of each operand. Nothing
/// need be aligned beyond its element type, and `out` overlaps no operand. It may throw.
using Kernel = void (*)(const void* const* operands, void* out, std::size_t count);

/// As NumPy's `astype`: truncates and wraps.
Kernel cast_kernel(DType from, DType to);

/// For writes into a stored dtype: floats round to nearest, and overflow, a lost fraction or a lost
/// imaginary part throws `type_error`, naming the value.
Kernel convert_kernel(DType from, DType to);

}  // namespace eindb
