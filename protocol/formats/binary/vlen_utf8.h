#pragma once

#include "core/tensor/tensor.h"
#include "protocol/formats/base/bytes.h"

namespace eindb {

/// Zarr's codec for strings: their count, and then the length and the bytes of each.
StreamPtr vlen_utf8_stream(const DensePtr& strings);

}  // namespace eindb
