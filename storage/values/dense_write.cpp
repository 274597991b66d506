#include "storage/values/dense_write.h"

#include <cstring>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/progress.h"
#include "core/base/settings.h"
#include "core/exec/scratch.h"
#include "core/tensor/entries.h"
#include "core/tensor/grain.h"
#include "core/tensor/retile.h"
#include "storage/values/add.h"
#include "storage/values/block.h"
#include "storage/values/stager.h"

namespace eindb::storage {
namespace {

constexpr std::size_t blocks_per_round = 256;

/// The elements in each contiguous stretch of `region` within a block of shape `extents`.
Index run_elements(const Region& region, const Shape& extents) {
    Index elements = 1;
    for (std::size_t axis = region.size(); axis-- > 0;) {
        if (region[axis].step != 1 && region[axis].count > 1) break;
        elements *= region[axis].count;
        if (region[axis].count != extents[axis]) break;
    }
    return elements;
}

std::string runs_of(const Region& region, const Shape& extents, const Array& values) {
    const std::size_t item = item_size(values.dtype());
    const Shape strides = row_major_strides(extents, static_cast<Index>(item));
    const Index elements = run_elements(region, extents);
    RunList runs;
    for (Index first = 0; first < values.size(); first += elements) {
        Index offset = 0;
        Index rest = first;
        for (std::size_t axis = region.size(); axis-- > 0; rest /= region[axis].count) {
            offset += region[axis].at(rest % region[axis].count) * strides[axis];
        }
        runs.add(offset, {values.data() + first * item, elements * item});
    }
    return runs.bytes();
}

/// Whether reading `values` in boxes of the shape `cell` would go against its grain.
bool cuts_across_grain(const DenseTensor& values, const Shape& cell) {
    const Shape grain = values.grain();
    for (std::size_t axis = 0; axis < grain.size(); ++axis) {
        if (std::min(grain[axis], values.shape()[axis]) > cell[axis]) return true;
    }
    return false;
}

/// Whether `values` is cheap to read one block of `grid` after another.
bool suits_blocks(const DenseTensor& values, const Grid& grid) {
    if (const auto* blocked = dynamic_cast<const BlockedTensor*>(&values)) {
        if (stays_cached(revisited_bytes(*blocked, grid.cell()))) return true;
    }
    const bool cuts = cuts_across_grain(values, grid.cell());
    if (grid.is_sequential()) return !cuts;
    // Whatever computes row-major runs may have to go through whole rows for each tile.
    return values.array() != nullptr || (!cuts && !suits_row_major(values, whole(values.shape())));
}

/// At most how many cells of that shape `region` meets.
Index cells_met(const Region& region, const Shape& cell) {
    Index cells = 1;
    for (std::size_t axis = 0; axis < cell.size(); ++axis) {
        const Range& range = region[axis];
        cells *= std::min(range.count, range.last() / cell[axis] - range.start / cell[axis] + 1);
    }
    return cells;
}

/// Judges by a sample, so that a block that is new throughout costs no comparison.
bool seems_mostly_unchanged(const Bytes& before, const Bytes& after, std::size_t item) {
    constexpr std::size_t samples = 32;
    constexpr std::size_t large_prime = 2654435761;
    std::size_t changed = 0;
    for (std::size_t i = 0; i < samples; ++i) {
        const std::size_t offset = i * large_prime % (after.size / item) * item;
        changed +=
            std::memcmp(before.data.get() + offset, after.data.get() + offset, item) != 0 ? 1 : 0;
    }
    return changed <= samples / 2;
}

/// What a write does with the blocks that it meets.
struct WriteMode {
    WriteOp op = WriteOp::set;
    /// Null if the region had values before, rather than being made by the write.
    const Predecessor* predecessor = nullptr;
    Reuse reuse = Reuse::aligned_blocks;
};

class RegionWriter {
public:
    RegionWriter(Blobs& blobs, const Content& target, DensePtr values, WriteMode mode,
                 Staging staging)
        : blobs_(blobs),
          target_(target),
          values_(std::move(values)),
          mode_(mode),
          staging_(staging) {
        const StoredTensor* stored = StoredTensor::behind(*values_, blobs);
        if (stored == nullptr || mode.op != WriteOp::set || mode.reuse == Reuse::nothing) return;
        const Content source = stored->content();
        if (source.packing.compression == target.packing.compression && !source.packing.tail)
            source_.emplace(source.table, source.zones().front());
    }

    SlotPtr written(const Zone& zone, const Grid::Overlap& overlap) const {
        const BlockForm form = target_.form(zone, overlap.number);
        const bool covers_block = shape_of(overlap.in_cell) == form.extents;
        if (covers_block) {
            if (const SlotPtr* shared = aligned_source(overlap.in_region)) return *shared;
        }

        const std::string key = zone.key(overlap.number);
        const SlotPtr& old = target_.table.slots()[key];
        const std::size_t length = form.length();
        Array values = values_->read(overlap.in_region);
        if (!covers_block && is_small(overlap.in_cell, form.extents)) {
            if (mode_.op == WriteOp::add) {
                const Array block =
                    array_of(block_bytes(blobs_, old, length), form.dtype, form.extents);
                values = sum(block.slice(overlap.in_cell), values);
            }
            const std::string runs = runs_of(overlap.in_cell, form.extents, values.contiguous());
            return patched_block(blobs_, old, form, runs, staging_);
        }
        if (covers_block && mode_.op == WriteOp::set) {
            // The array may be a small part of a large one, so it is lent rather than given.
            values = values.contiguous();
            return rewritten(key, form, lent({values.data(), length}));
        }
        const Buffer block = copy_of_block(blobs_, old, length);
        const Array part = Array::over(form.dtype, form.extents, block).slice(overlap.in_cell);
        copy_elements(mode_.op == WriteOp::add ? sum(part, values) : values, part);
        return rewritten(key, form, {block, length});
    }

private:
    /// A scattered write may arrive as the whole region around it, so this looks for what changed.
    SlotPtr rewritten(const std::string& key, const BlockForm& form, const Bytes& bytes) const {
        if (mode_.predecessor != nullptr)
            return new_block(blobs_, bytes, form, mode_.predecessor->slot_for(target_, key),
                             staging_);
        const SlotPtr& old = target_.table.slots()[key];
        const std::size_t item = item_size(form.dtype);
        const std::optional<Bytes> before = block_at_hand(blobs_, old, bytes.size);
        if (before && seems_mostly_unchanged(*before, bytes, item) && !all_zero(bytes.span())) {
            const std::string runs = differing_runs(*before, bytes, item);
            if (runs.size() <= max_patch_bytes())
                return patched_block(blobs_, old, form, runs, staging_);
        }
        return new_block(blobs_, bytes, form, old, staging_);
    }

    /// The slot of the values that holds exactly `region`, if there is one.
    const SlotPtr* aligned_source(const Region& region) const {
        if (!source_) return nullptr;
        const auto& [table, zone] = *source_;
        const Index number = zone.grid.cell_of(sparse::first_corner(region));
        const Region cell = zone.grid.region(number);
        const bool aligned = sparse::first_corner(cell) == sparse::first_corner(region) &&
                             shape_of(cell) == shape_of(region);
        return aligned ? &table.slots()[zone.key(number)] : nullptr;
    }

    bool is_small(const Region& region, const Shape& extents) const {
        const auto elements = static_cast<std::size_t>(element_count(shape_of(region)));
        const std::size_t runs = elements / static_cast<std::size_t>(run_elements(region, extents));
        return elements * item_size(target_.type.dtype) + runs * run_header_bytes <=
               max_patch_bytes();
    }

    static Array sum(const Array& a, const Array& b) {
        Array result = Array::allocate(a.dtype(), a.shape());
        copy_elements(a, result);
        add_elements(a.dtype(), result.mutable_data(), b.contiguous().data(), a.size());
        return result;
    }

    Blobs& blobs_;
    const Content& target_;
    DensePtr values_;
    WriteMode mode_;
    Staging staging_;
    std::optional<std::pair<SlotTable, Zone>> source_;
};

SlotTable write_region(Blobs& blobs, const Content& target, const Region& region, DensePtr values,
                       WriteMode mode) {
    if (is_empty(region)) return target.table.with({});
    check_dense_extent(values->shape());
    const Zones zones = target.zones();
    const Zone& first_zone = zones.of_row(region.empty() ? 0 : region[0].start);
    if (first_zone.first_key == 0)
        target.check_room_for_tiles(cells_met(region, target.packing.cell));
    const bool is_large = byte_count(values->dtype(), values->shape()) >
                          most_blocks_in_memory * settings().block_bytes;
    if (const Grid& grid = first_zone.grid; !suits_blocks(*values, grid)) {
        BlobStager on_disk(blobs,
                           {.chain = target.chain, .compression = target.packing.compression},
                           mode.predecessor != nullptr ? *mode.predecessor : Predecessor());
        values = grid.is_sequential() ? dense_view(stage(values, is_large ? on_disk : scratch()))
                                      : retile(values, whole(values->shape()), grid.cell());
        mode.reuse = Reuse::aligned_blocks;
    }
    const RegionWriter writer(blobs, target, std::move(values), mode,
                              is_large ? Staging::on_disk : Staging::in_memory);

    SlotTable::Changes changes;
    const CountedLoop loop(element_count(shape_of(region)));
    for (const Zone& zone : zones) {
        std::vector<Grid::Overlap> round;
        const auto write_round = [&] {
            std::vector<SlotPtr> slots(round.size());
            parallel_for(std::ssize(round), [&](Index i) {
                const CountedLoop::Step step(loop, element_count(shape_of(round[i].in_region)));
                slots[i] = writer.written(zone, round[i]);
            });
            for (std::size_t i = 0; i < round.size(); ++i) {
                std::string key = zone.key(round[i].number);
                if (slots[i] == target.table.slots()[key]) continue;
                changes.emplace_back(std::move(key), std::move(slots[i]));
            }
            round.clear();
        };
        zone.for_each_overlap(region, [&](const Grid::Overlap& overlap) {
            round.push_back(overlap);
            if (round.size() == blocks_per_round) write_round();
        });
        write_round();
    }
    return target.table.with(std::move(changes));
}

}  // namespace

SlotTable write_blocks(Blobs& blobs, const Content& target, const Region& region,
                       const DensePtr& values, WriteOp op) {
    return write_region(blobs, target, region, values, {op});
}

SlotTable fill_blocks(Blobs& blobs, const Content& target, const Region& region,
                      const DensePtr& values, const Predecessor& predecessor, Reuse reuse) {
    return write_region(blobs, target, region, values, {WriteOp::set, &predecessor, reuse});
}

}  // namespace eindb::storage
