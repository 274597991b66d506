#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/grid.h"
#include "storage/values/slot_table.h"

namespace eindb::storage {

/// What it takes to store one block.
struct BlockForm {
    DType dtype = DType::boolean;
    Shape extents;
    Compression compression = Compression::automatic;
    /// Whether the block that it replaces is kept anyway, so that a difference from that saves
    /// space.
    bool may_be_difference = false;
    /// Whether a block so short may lie in its row of the catalog. Not so among many small tiles.
    bool may_be_inline = true;
    Lifetime lifetime = Lifetime::lasting;

    std::size_t length() const { return static_cast<std::size_t>(byte_count(dtype, extents)); }
    /// The same block, with only the rows that make `length` bytes.
    BlockForm cut_to(std::size_t length) const;
};

/// Consecutive rows of a dense tensor whose blocks are the cells of one grid.
struct Zone {
    /// It covers the rows before the zone too, but none after it.
    Grid grid;
    Index first_row = 0;
    /// The key of cell 0, as a number.
    Index first_key = 0;

    std::string key(Index number) const {
        return big_endian(static_cast<std::uint64_t>(first_key + number));
    }
    Index number(std::string_view key) const {
        return static_cast<Index>(from_big_endian(key)) - first_key;
    }
    /// As the grid's, for the part of `region` that lies in the zone.
    void for_each_overlap(const Region& region,
                          const std::function<void(const Grid::Overlap&)>& visit) const;
};

/// The zones of a dense tensor: one, and after it that of the tail, if there is a tail.
class Zones {
public:
    Zones(const Shape& shape, const Packing& packing);

    auto begin() const { return zones_.begin(); }
    auto end() const { return zones_.end(); }
    const Zone& front() const { return zones_.front(); }
    const Zone& of_row(Index row) const {
        return row >= zones_.back().first_row ? zones_.back() : zones_.front();
    }
    /// The key is that of a block in one of them.
    const Zone& of_key(std::string_view key) const {
        return zones_.back().number(key) >= 0 ? zones_.back() : zones_.front();
    }
    /// The elements that the block under `key` holds.
    Region region(std::string_view key) const;

private:
    std::vector<Zone> zones_;
};

/// Whether a slot's key is that of a block in a tail.
bool is_in_tail(std::string_view key);

/// One state of a tensor's values, committed or not.
struct Content {
    TensorType type;
    Packing packing;
    SlotTable table{};
    Chain chain = Chain::sync;

    static Content of(const Version& version, SlotTable table) {
        return {version.type, version.packing, std::move(table), version.chain};
    }

    bool is_sparse() const { return type.layout == Layout::sparse; }
    Grid grid() const { return {type.shape, packing.cell}; }
    Zones zones() const { return {type.shape, packing}; }
    Content with(SlotTable other) const { return {type, packing, std::move(other), chain}; }
    BlockForm form(const Zone& zone, Index number) const;
    /// Each block takes some memory, so this throws `too_large` if tiny tiles would be too many.
    void check_room_for_tiles(Index written) const;
};

/// Whether dense states that differ at most in their rows have the same elements under each key of
/// a tile, as those of one generation do.
inline bool have_same_blocks(const Content& a, const Content& b) {
    return a.type.dtype == b.type.dtype && a.packing.cell == b.packing.cell;
}

/// The regions outside which two such states are sure to agree, in the row-major order of their
/// first elements. Rows that only one has count as zeros in the other, and the regions may overlap.
std::vector<Region> changed_regions(const Content& before, const Content& after);

/// The state that a write replaces, whose blocks and pages serve again where they have not changed.
class Predecessor {
public:
    Predecessor() = default;
    /// `keeper` holds whatever stops `content` from being freed.
    Predecessor(Content content, std::shared_ptr<const void> keeper)
        : content_(std::move(content)), keeper_(std::move(keeper)) {}

    /// Its slot under `key`, made to keep its blob; null unless it could serve `successor`.
    SlotPtr slot_for(const Content& successor, const std::string& key) const;

private:
    std::optional<Content> content_;
    std::shared_ptr<const void> keeper_;
};

}  // namespace eindb::storage
