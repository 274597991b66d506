#include "core/tensor/chunking.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/tensor/blocked.h"

namespace eindb {
namespace {

/// What a tensor that is about to grow is taken to reach.
constexpr Index expected_rows = 1024;

Index block_elements(DType dtype) {
    return std::max<Index>(settings().block_bytes / static_cast<Index>(item_size(dtype)), 1);
}

/// Halves the longest extents until `cell` has at most `elements`.
void shrink_cell(Shape& cell, Index elements) {
    while (cell_count(cell) > static_cast<double>(elements)) {
        Index& longest = *std::ranges::max_element(cell);
        longest = ceil_div(longest, 2);
    }
}

/// Doubles the shortest extents from axis `first` on, while `cell` stays within `elements`.
void grow_cell(Shape& cell, const Shape& shape, std::size_t first, Index elements) {
    while (2 * element_count(cell) <= elements) {
        std::optional<std::size_t> shortest;
        for (std::size_t axis = first; axis < cell.size(); ++axis) {
            if (cell[axis] < shape[axis] && (!shortest || cell[axis] <= cell[*shortest]))
                shortest = axis;
        }
        if (!shortest) return;
        cell[*shortest] = std::min(2 * cell[*shortest], shape[*shortest]);
    }
}

/// A slice along the first axis reads `cell[0]` slices, and a line across it reads the rest of a
/// tile for each row. This makes the two about equal.
Shape balanced_cell(DType dtype, const Shape& shape, Index rows) {
    const Index elements = block_elements(dtype);
    const double slice = std::max(cell_count({shape.begin() + 1, shape.end()}), 1.0);
    const double depth =
        std::sqrt(static_cast<double>(elements) * static_cast<double>(rows) / slice);
    const double rounded = std::exp2(std::round(std::log2(std::max(depth, 1.0))));

    Shape cell(shape.size(), 1);
    cell[0] = static_cast<Index>(std::min(rounded, static_cast<double>(std::min(rows, elements))));
    grow_cell(cell, shape, 1, elements);
    return cell;
}

/// The first extent may pass the tensor's, which may yet grow.
Shape stated_cell(const Shape& extents, const Shape& shape) {
    Shape cell = extents;
    for (std::size_t axis = 0; axis < cell.size(); ++axis) {
        if (cell[axis] == -1 || (axis > 0 && cell[axis] > shape[axis]))
            cell[axis] = std::max<Index>(shape[axis], 1);
    }
    return cell;
}

}  // namespace

std::string_view to_string(Compression compression) {
    if (compression == Compression::automatic) return "auto";
    return compression == Compression::none ? "none" : "max";
}

Compression parse_compression(std::string_view name) {
    for (const Compression each : {Compression::automatic, Compression::none, Compression::max}) {
        if (name == to_string(each)) return each;
    }
    fail(ErrorCode::bad_request, "compression is auto, none or max, not \"{:.100}\"", name);
}

Chunking Chunking::parse(std::string_view text) {
    if (text == "rows") return {};
    if (text == "auto") return {Kind::automatic};

    Shape extents;
    const auto skip = [&](std::size_t from, std::string_view characters) {
        return std::min(text.find_first_not_of(characters, from), text.size());
    };
    for (std::size_t at = skip(0, "[( "); at < text.size(); at = skip(at, ", )]")) {
        const auto [end, error] =
            std::from_chars(&text[at], text.data() + text.size(), extents.emplace_back());
        at = end - text.data();
        if (error != std::errc() || text.substr(at).starts_with('-')) {
            extents.clear();
            break;
        }
    }
    if (!extents.empty()) return of_extents(std::move(extents));
    fail(ErrorCode::bad_request,
         "chunks is rows, auto, or extents such as 64,32,32, not \"{:.100}\"", text);
}

Chunking Chunking::of_extents(Shape extents) {
    if (extents.size() > max_rank) {
        fail(ErrorCode::bad_request, "chunks has {} extents, and a tensor at most {} axes",
             extents.size(), max_rank);
    }
    if (std::ranges::any_of(extents, [](Index extent) { return extent < 1 && extent != -1; })) {
        fail(ErrorCode::bad_request,
             "each extent of chunks {} must be positive, or -1 for a whole axis",
             to_string(extents));
    }
    return {Kind::extents, std::move(extents)};
}

void Chunking::check(DType dtype, const Shape& shape) const {
    if (kind != Kind::extents) return;
    if (!suits_rank(shape.size())) {
        fail(ErrorCode::bad_request, "chunks {} needs one extent for each axis of the shape {}",
             to_string(extents), to_string(shape));
    }
    const Shape tile = stated_cell(extents, shape);
    if (try_byte_count(dtype, tile).value_or(max_tile_bytes + 1) > max_tile_bytes) {
        fail(ErrorCode::bad_request,
             "a tile of {}{} passes the limit of 4 MiB; give smaller chunks", to_string(dtype),
             to_string(tile));
    }
}

Shape Chunking::cell(DType dtype, const Shape& shape, Rows rows) const {
    if (shape.empty() || kind == Kind::rows || (kind == Kind::automatic && shape.size() == 1))
        return block_grid(dtype, shape).cell();
    const bool grows = rows == Rows::growing || shape[0] == 0;
    if (kind == Kind::automatic) {
        const bool is_start = grows || shape[0] == 1;
        return balanced_cell(dtype, shape, is_start ? std::max(shape[0], expected_rows) : shape[0]);
    }
    Shape tile = stated_cell(extents, shape);
    shrink_cell(tile, max_tile_bytes / static_cast<Index>(item_size(dtype)));
    if (grows && extents[0] == -1)
        tile[0] = std::max(tile[0], block_elements(dtype) / (element_count(tile) / tile[0]));
    return tile;
}

Shape tile_for_window(DType dtype, const Shape& shape, const Shape& window) {
    Shape tile = window;
    shrink_cell(tile, block_elements(dtype));
    grow_cell(tile, shape, 0, block_elements(dtype));
    return tile;
}

}  // namespace eindb
