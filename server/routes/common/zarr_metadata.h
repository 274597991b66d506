#pragma once

// How one dense tensor is described as a Zarr v3 array.

#include <cstdint>
#include <string>

#include "core/base/grid.h"
#include "core/tensor/catalog.h"

namespace eindb::server {

/// Whether a tensor can grow while a reader has it open, which it cannot at a given commit.
enum class Growth : std::uint8_t { possible, impossible };

/// Zarr has no bfloat16, and one such array would make its readers refuse the whole group.
DType zarr_dtype(DType dtype);

Grid zarr_chunks(const TensorInfo& info, Growth growth);

/// The array's `zarr.json`.
std::string zarr_array_metadata(const TensorInfo& info, Growth growth);

}  // namespace eindb::server
