#pragma once

#include <cstddef>

#include "core/base/shape.h"

namespace eindb::storage {

/// `into[i] += from[i]` for `count` contiguous elements, as NumPy adds: integers wrap.
void add_elements(DType dtype, std::byte* into, const std::byte* from, Index count);

}  // namespace eindb::storage
