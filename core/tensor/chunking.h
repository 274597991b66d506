#pragma once

// How a user wants a stored tensor cut into blocks, and those compressed.

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/shape.h"

namespace eindb {

/// The numbers are stored on disk and never change.
enum class Compression : std::uint8_t { automatic = 0, none = 1, max = 2 };

std::string_view to_string(Compression compression);
/// Throws `bad_request`.
Compression parse_compression(std::string_view name);

inline constexpr Index max_tile_bytes = Index{4} << 20U;

/// Whether a tensor's first extent is meant to last, or to grow by appends.
enum class Rows : std::uint8_t { fixed, growing };

struct Chunking {
    /// The numbers are stored on disk and never change.
    enum class Kind : std::uint8_t { rows = 0, automatic = 1, extents = 2 };

    Kind kind = Kind::rows;
    /// Each is positive, or -1 for a whole axis.
    Shape extents{};

    /// These two throw `bad_request`. The text is "rows", "auto", or extents with commas between.
    static Chunking parse(std::string_view text);
    static Chunking of_extents(Shape extents);

    bool suits_rank(std::size_t rank) const {
        return kind != Kind::extents || extents.size() == rank;
    }
    /// Throws `bad_request` unless it suits the rank, and gives tiles within `max_tile_bytes`.
    void check(DType dtype, const Shape& shape) const;
    /// The shape of the blocks, for a rank that it suits. Tiles that would be too large are cut.
    Shape cell(DType dtype, const Shape& shape, Rows rows) const;

    bool operator==(const Chunking&) const = default;
};

/// Tiles of about a block's size in which reading `window` would waste little.
Shape tile_for_window(DType dtype, const Shape& shape, const Shape& window);

}  // namespace eindb
