#include "storage/values/content.h"

#include <algorithm>

#include "core/base/job.h"
#include "core/base/settings.h"
#include "core/tensor/entries.h"

namespace eindb::storage {
namespace {

/// No tensor has so many tiles.
constexpr Index first_tail_key = Index{1} << 62U;

}  // namespace

BlockForm BlockForm::cut_to(std::size_t length) const {
    BlockForm cut = *this;
    if (!extents.empty())
        cut.extents[0] =
            static_cast<Index>(length) / (static_cast<Index>(this->length()) / extents[0]);
    return cut;
}

void Zone::for_each_overlap(const Region& region,
                            const std::function<void(const Grid::Overlap&)>& visit) const {
    if (region.empty() || (region[0].start >= first_row && region[0].last() < grid.shape()[0]))
        return grid.for_each_overlap(region, visit);
    Region positions = whole(shape_of(region));
    positions[0] = region[0].positions_within(first_row, grid.shape()[0]);
    grid.for_each_overlap(subregion(region, positions), [&](Grid::Overlap overlap) {
        overlap.in_region[0].start += positions[0].start;
        visit(overlap);
    });
}

Zones::Zones(const Shape& shape, const Packing& packing) {
    Shape tiled = shape;
    if (packing.tail) tiled[0] = packing.tail->first_row;
    zones_.push_back({{std::move(tiled), packing.cell}});
    if (packing.tail)
        zones_.push_back({{shape, packing.tail->cell}, packing.tail->first_row, first_tail_key});
}

Region Zones::region(std::string_view key) const {
    const Zone& zone = of_key(key);
    Region region = zone.grid.region(zone.number(key));
    if (!region.empty() && region[0].start < zone.first_row)
        region[0] = {zone.first_row, region[0].last() + 1 - zone.first_row};
    return region;
}

bool is_in_tail(std::string_view key) { return from_big_endian(key) >= first_tail_key; }

BlockForm Content::form(const Zone& zone, Index number) const {
    const bool is_tail = zone.first_key != 0;
    return {.dtype = type.dtype,
            .extents = shape_of(zone.grid.region(number)),
            .compression = packing.compression,
            .may_be_difference = chain == Chain::block,
            .may_be_inline = packing.chunks == Chunking() || zone.grid.size() == 1 || is_tail,
            .lifetime = is_tail && chain == Chain::sync ? Lifetime::brief : Lifetime::lasting};
}

void Content::check_room_for_tiles(Index written) const {
    constexpr std::size_t bytes_per_slot = 1024;
    if (packing.chunks == Chunking() ||
        byte_count(type.dtype, packing.cell) >= settings().block_bytes / 8)
        return;
    const auto most = static_cast<Index>(settings().memory_bytes / 4 / bytes_per_slot);
    const Index tiles = std::min(table.slot_count() + written, grid().size());
    if (tiles <= most) return;
    fail(ErrorCode::too_large,
         "the tensor would have {} tiles of {}{}, and --memory allows {} so small; use larger "
         "chunks",
         tiles, to_string(type.dtype), to_string(packing.cell), most);
}

std::vector<Region> changed_regions(const Content& before, const Content& after) {
    if (!have_same_blocks(before, after))
        return {whole(std::max(before.type.shape, after.type.shape))};
    const Zones old_zones = before.zones();
    const Zones new_zones = after.zones();
    std::vector<Region> regions;
    before.table.for_each_difference(
        after.table, [&](const std::string& key, const SlotPtr& old, const SlotPtr& changed) {
            check_job();
            if (changed) regions.push_back(new_zones.region(key));
            if (!old) return;
            // A block of the tail loses rows when they go into tiles.
            Region was = old_zones.region(key);
            if (!changed || intersection(was, regions.back()) != was)
                regions.push_back(std::move(was));
        });
    if (before.packing.tail || after.packing.tail)
        std::ranges::sort(regions, {}, sparse::first_corner);
    return regions;
}

SlotPtr Predecessor::slot_for(const Content& successor, const std::string& key) const {
    if (!content_ || content_->type.dtype != successor.type.dtype ||
        content_->type.layout != successor.type.layout ||
        content_->packing.compression != successor.packing.compression) {
        return nullptr;
    }
    const SlotPtr& slot = content_->table.slots()[key];
    if (!slot || !keeper_) return slot;
    Slot kept = *slot;
    if (!kept.hold) kept.hold = keeper_;
    return std::make_shared<const Slot>(std::move(kept));
}

}  // namespace eindb::storage
