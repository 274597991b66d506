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

/// Whether chunks are runs in row-major order, or follow the stored tiles. While a tensor can
/// change, the keys of its tiles have dots in place of slashes. So a reader that opened it before
/// it was tiled still gets the rows that it asks for.
enum class ChunkKind : std::uint8_t { rows, tiles };

/// The kind that the array's metadata names.
ChunkKind zarr_chunk_kind(const TensorInfo& info, Growth growth);

Grid zarr_chunks(const TensorInfo& info, Growth growth, ChunkKind kind);

/// The array's `zarr.json`.
std::string zarr_array_metadata(const TensorInfo& info, Growth growth);

}  // namespace eindb::server
