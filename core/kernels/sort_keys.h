#pragma once

// The passes that a sort makes over a row of order keys.

#include <cstdint>

#include "core/base/shape.h"

namespace eindb {

/// Replaces elements of a `keyed_dtype` by their `order_key`, but minus zero by one less than that.
/// Says whether there was a minus zero.
bool to_order_keys(DType dtype, void* elements, Index count);
void from_order_keys(DType dtype, void* keys, Index count);

/// Moves the keys that are below `pivot` to the front, and says how many there are.
Index partition_keys(std::uint32_t* keys, Index count, std::uint32_t pivot);
Index partition_keys(std::uint64_t* keys, Index count, std::uint64_t pivot);

}  // namespace eindb
