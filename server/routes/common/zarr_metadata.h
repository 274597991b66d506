#pragma once

// How dense tensors are described as Zarr v3 arrays and groups.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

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

/// The name of the tensor whose attrs are those of its group, as the Python client stores a
/// dataset.
inline constexpr std::string_view group_tensor = "__group__";

class ZarrGroup {
public:
    /// Takes the attrs of the `group_tensor`.
    void describe(const TensorInfo& info) { attrs_ = info.attrs; }
    void add_array(std::string_view name, const TensorInfo& info);

    /// The group's `zarr.json`, given that of each node below it, by path.
    std::string metadata(const std::map<std::string, std::string>& nodes) const;

private:
    std::string attrs_ = "{}";
    /// The arrays that are coordinates without being named after an axis, with spaces between.
    std::string coordinates_;
};

}  // namespace eindb::server
