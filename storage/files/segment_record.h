#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace eindb::storage {

/// Where a block was appended. That stays its address when the segment is compacted.
struct Extent {
    std::uint32_t segment = 0;
    std::uint32_t offset = 0;
    std::uint32_t length = 0;
};

/// What the catalog records about a segment that holds committed blocks.
struct SegmentRecord {
    /// The bytes from `address` on lie at `position` in the compacted file.
    struct Move {
        std::uint32_t address = 0;
        std::uint32_t position = 0;
    };

    std::uint64_t live_bytes = 0;
    /// How often it has been compacted; each revision is a file of its own.
    std::uint32_t revision = 0;
    std::vector<Move> moves;

    /// Where in the file the block with that address lies.
    std::uint64_t position_of(std::uint32_t address) const;

    std::string encode() const;
    static SegmentRecord decode(std::string_view bytes);
};

}  // namespace eindb::storage
