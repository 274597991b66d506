#include "storage/values/dense_write.h"

#include <cstring>
#include <utility>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/exec/scratch.h"
#include "core/tensor/entries.h"
#include "storage/values/add.h"
#include "storage/values/block.h"
#include "storage/values/stager.h"

namespace eindb::storage {
namespace {

/// Writes of more blocks than this go straight to disk, while the next are computed.
constexpr Index most_blocks_in_memory = 32;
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

/// Whether reading `values` one block of `target` at a time would go against its grain.
bool cuts_across_grain(const DenseTensor& values, const Content& target) {
    const Shape grain = values.grain();
    for (std::size_t axis = 0; axis < grain.size(); ++axis) {
        if (std::min(grain[axis], values.shape()[axis]) > target.cell[axis]) return true;
    }
    return false;
}

std::string differing_runs(const Bytes& before, const Bytes& after, std::size_t item) {
    const auto differs = [&](std::size_t offset) {
        return std::memcmp(before.data.get() + offset, after.data.get() + offset, item) != 0;
    };
    constexpr std::size_t stretch = 16 * max_item_size;
    RunList runs;
    for (std::size_t start = 0; start < after.size;) {
        if (start + stretch <= after.size &&
            std::memcmp(before.data.get() + start, after.data.get() + start, stretch) == 0) {
            start += stretch;
            continue;
        }
        const std::size_t limit = std::min(start + stretch, after.size);
        while (start < limit && !differs(start)) start += item;
        std::size_t end = start;
        while (end < after.size && differs(end)) end += item;
        if (end > start) runs.add(start, after.span().subspan(start, end - start));
        start = end;
    }
    return runs.bytes();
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

class RegionWriter {
public:
    RegionWriter(Blobs& blobs, const Content& target, DensePtr values, WriteOp op, RegionAge age,
                 Staging staging)
        : blobs_(blobs),
          target_(target),
          grid_(target.grid()),
          values_(std::move(values)),
          op_(op),
          age_(age),
          staging_(staging) {
        const StoredTensor* stored = StoredTensor::behind(*values_, blobs);
        if (stored != nullptr && op == WriteOp::set) {
            source_.emplace(&stored->content().table, stored->content().grid());
        }
    }

    SlotPtr written(const Grid::Overlap& overlap) const {
        const DType dtype = target_.type.dtype;
        const Shape extents = shape_of(grid_.region(overlap.number));
        const auto length = static_cast<std::size_t>(byte_count(dtype, extents));
        const bool covers_block = shape_of(overlap.in_cell) == extents;
        if (covers_block) {
            if (const SlotPtr* shared = aligned_source(overlap.in_region)) return *shared;
        }

        const SlotPtr& old = target_.table.slots()[block_key(overlap.number)];
        Array values = values_->read(overlap.in_region);
        if (!covers_block && is_small(overlap.in_cell, extents)) {
            if (op_ == WriteOp::add) {
                values =
                    sum(view_of(block_bytes(blobs_, old, length), extents).slice(overlap.in_cell),
                        values);
            }
            const std::string runs = runs_of(overlap.in_cell, extents, values.contiguous());
            return patched_block(blobs_, old, length, runs, staging_);
        }
        if (covers_block && op_ == WriteOp::set) {
            // The array may be a small part of a large one, so it is lent rather than given.
            values = values.contiguous();
            return rewritten(old, lent({values.data(), length}));
        }
        const Buffer block = copy_of_block(blobs_, old, length);
        const Array part = Array::over(dtype, extents, block).slice(overlap.in_cell);
        copy_elements(op_ == WriteOp::add ? sum(part, values) : values, part);
        return rewritten(old, {block, length});
    }

private:
    /// A scattered write may arrive as the whole region around it, so this looks for what changed.
    SlotPtr rewritten(const SlotPtr& old, const Bytes& bytes) const {
        const std::size_t item = item_size(target_.type.dtype);
        const std::optional<Bytes> before =
            age_ == RegionAge::existing ? block_at_hand(blobs_, old, bytes.size) : std::nullopt;
        if (before && seems_mostly_unchanged(*before, bytes, item) && !all_zero(bytes.span())) {
            const std::string runs = differing_runs(*before, bytes, item);
            if (runs.size() <= max_patch_bytes())
                return patched_block(blobs_, old, bytes.size, runs, staging_);
        }
        return new_block(blobs_, bytes, staging_);
    }

    /// The slot of the values that holds exactly `region`, if there is one.
    const SlotPtr* aligned_source(const Region& region) const {
        if (!source_) return nullptr;
        const auto& [table, grid] = *source_;
        const Index number = grid.cell_of(sparse::first_corner(region));
        const Region cell = grid.region(number);
        const bool aligned = sparse::first_corner(cell) == sparse::first_corner(region) &&
                             shape_of(cell) == shape_of(region);
        return aligned ? &table->slots()[block_key(number)] : nullptr;
    }

    bool is_small(const Region& region, const Shape& extents) const {
        const auto elements = static_cast<std::size_t>(element_count(shape_of(region)));
        const std::size_t runs = elements / static_cast<std::size_t>(run_elements(region, extents));
        return elements * item_size(target_.type.dtype) + runs * run_header_bytes <=
               max_patch_bytes();
    }

    Array view_of(const Bytes& bytes, const Shape& extents) const {
        const DType dtype = target_.type.dtype;
        return {dtype, extents, row_major_strides(extents, static_cast<Index>(item_size(dtype))),
                bytes.data.get(), bytes.data};
    }

    static Array sum(const Array& a, const Array& b) {
        Array result = Array::allocate(a.dtype(), a.shape());
        copy_elements(a, result);
        add_elements(a.dtype(), result.mutable_data(), b.contiguous().data(), a.size());
        return result;
    }

    Blobs& blobs_;
    const Content& target_;
    Grid grid_;
    DensePtr values_;
    WriteOp op_;
    RegionAge age_;
    Staging staging_;
    std::optional<std::pair<const SlotTable*, Grid>> source_;
};

Staging staging_after(const SlotTable::Changes& changes) {
    return std::ssize(changes) < most_blocks_in_memory ? Staging::in_memory : Staging::on_disk;
}

}  // namespace

SlotTable write_blocks(Blobs& blobs, const Content& target, const Region& region, DensePtr values,
                       WriteOp op, RegionAge age) {
    if (is_empty(region)) return target.table.with({});
    check_dense_extent(values->shape());
    const bool large = byte_count(values->dtype(), values->shape()) >
                       most_blocks_in_memory * settings().block_bytes;
    if (StoredTensor::behind(*values, blobs) == nullptr && cuts_across_grain(*values, target)) {
        BlobStager on_disk(blobs);
        values = dense_view(stage(values, large ? on_disk : scratch()));
    }
    const RegionWriter writer(blobs, target, std::move(values), op, age,
                              large ? Staging::on_disk : Staging::in_memory);

    SlotTable::Changes changes;
    std::vector<Grid::Overlap> round;
    const auto write_round = [&] {
        std::vector<SlotPtr> slots(round.size());
        parallel_for(std::ssize(round), [&](Index i) { slots[i] = writer.written(round[i]); });
        for (std::size_t i = 0; i < round.size(); ++i) {
            std::string key = block_key(round[i].number);
            if (slots[i] == target.table.slots()[key]) continue;
            changes.emplace_back(std::move(key), std::move(slots[i]));
        }
        round.clear();
    };
    target.grid().for_each_overlap(region, [&](const Grid::Overlap& overlap) {
        round.push_back(overlap);
        if (round.size() == blocks_per_round) write_round();
    });
    write_round();
    return target.table.with(std::move(changes));
}

SlotTable write_elements(Blobs& blobs, const Content& target, EntryCursor& entries, WriteOp op) {
    const DType dtype = target.type.dtype;
    const std::size_t item = item_size(dtype);
    const Grid grid = target.grid();
    SlotTable::Changes changes;

    while (const std::optional<Entries> batch = entries.next()) {
        const std::vector<Index> offsets =
            sparse::offsets_of(*batch, row_major_strides(target.type.shape));
        for (Index i = 0; i < batch->count();) {
            check_job();
            const Index number = grid.cell_of(sparse::coordinate_at(*batch, i));
            const auto [start, length] = block_span(grid, item, number);
            const std::string key = block_key(number);
            if (changes.empty() || changes.back().first != key) {
                changes.emplace_back(key, target.table.slots()[key]);
            }
            SlotPtr& slot = changes.back().second;
            const Bytes old = op == WriteOp::add ? block_bytes(blobs, slot, length) : Bytes{};

            RunList runs;
            for (; i < batch->count() && offsets[i] * item < start + length; ++i) {
                const std::size_t offset = offsets[i] * item - start;
                alignas(8) std::array<std::byte, max_item_size> value{};
                std::memcpy(value.data(), batch->values.data() + i * item, item);
                if (old.data) add_elements(dtype, value.data(), old.data.get() + offset, 1);
                runs.add(offset, {value.data(), item});
            }
            slot = patched_block(blobs, slot, length, runs.bytes(), staging_after(changes));
        }
    }
    return target.table.with(std::move(changes));
}

SlotTable write_block_differences(Blobs& blobs, const Content& target, const Content& before,
                                  const Content& after) {
    const std::size_t item = item_size(after.type.dtype);
    const Grid grid = after.grid();
    SlotTable::Changes changes;
    before.table.for_each_difference(
        after.table, [&](const std::string& key, const SlotPtr& old, const SlotPtr& changed) {
            check_job();
            const SlotPtr& current = target.table.slots()[key];
            if (same_place(current, old)) {
                changes.emplace_back(key, changed);
                return;
            }
            const std::size_t length = block_span(grid, item, block_number(key)).length;
            const std::string runs = differing_runs(block_bytes(blobs, old, length),
                                                    block_bytes(blobs, changed, length), item);
            changes.emplace_back(
                key, patched_block(blobs, current, length, runs, staging_after(changes)));
        });
    return target.table.with(std::move(changes));
}

}  // namespace eindb::storage
