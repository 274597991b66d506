#pragma once

// The 8-bit floats of safetensors, which are read as float32.

#include <array>
#include <string_view>

#include "protocol/formats/base/upload.h"

namespace eindb {

/// The value of each byte.
using Float8Values = std::array<float, 256>;

/// For a name such as "F8_E4M3"; null if it names no 8-bit float.
const Float8Values* float8_values(std::string_view name);

/// Reads exactly one row-major tensor. Throws `bad_request` if the input is short.
Expr read_float8(Input& input, const Float8Values& values, const Shape& shape, Stager& stager);

}  // namespace eindb
