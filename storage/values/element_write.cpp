#include "storage/values/element_write.h"

#include <array>
#include <cstring>
#include <map>
#include <utility>

#include "core/base/job.h"
#include "core/exec/sparse/sorter.h"
#include "core/tensor/entries.h"
#include "storage/values/add.h"
#include "storage/values/block.h"
#include "storage/values/stored_tensor.h"

namespace eindb::storage {
namespace {

/// Patches the blocks of a table, each any number of times.
class Patcher {
public:
    Patcher(Blobs& blobs, const Content& target) : blobs_(blobs), target_(target) {}

    SlotPtr& slot(const std::string& key) {
        return changes_.try_emplace(key, target_.table.slots()[key]).first->second;
    }
    void patch(const std::string& key, const BlockForm& form, std::string_view runs) {
        target_.check_room_for_tiles(std::ssize(changes_));
        const bool are_few = std::ssize(changes_) < most_blocks_in_memory;
        slot(key) = patched_block(blobs_, slot(key), form, runs,
                                  are_few ? Staging::in_memory : Staging::on_disk);
    }
    SlotTable finish() const { return target_.table.with({changes_.begin(), changes_.end()}); }

private:
    Blobs& blobs_;
    const Content& target_;
    std::map<std::string, SlotPtr> changes_;
};

/// The same values, with coordinates of a block's key and a place within the block.
Entries by_block(const Entries& entries, const Zones& zones) {
    const auto rank = static_cast<std::size_t>(entries.coordinates.shape()[0]);
    const Entries placed{Array::allocate(DType::int64, {2, entries.count()}), entries.values};
    for (Index i = 0; i < entries.count(); ++i) {
        const Zone& zone = zones.of_row(rank > 0 ? entries.axis(0)[i] : 0);
        Index number = 0;
        Index offset = 0;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            const Index extent = zone.grid.cell()[axis];
            const Index cell = entries.axis(axis)[i] / extent;
            number = number * zone.grid.counts()[axis] + cell;
            offset = offset * std::min(extent, zone.grid.shape()[axis] - cell * extent) +
                     entries.axis(axis)[i] % extent;
        }
        placed.mutable_axis(0)[i] = zone.first_key + number;
        placed.mutable_axis(1)[i] = offset;
    }
    return placed;
}

/// `placed` is as `by_block` gives it, and in order.
void patch_blocks(Patcher& patcher, const Blobs& blobs, const Content& target,
                  const Entries& placed, WriteOp op) {
    const Zones zones = target.zones();
    const std::size_t item = item_size(target.type.dtype);
    for (Index i = 0; i < placed.count();) {
        check_job();
        const Index block = placed.axis(0)[i];
        const std::string key = big_endian(static_cast<std::uint64_t>(block));
        const Zone& zone = zones.of_key(key);
        const BlockForm form = target.form(zone, zone.number(key));
        const Bytes old =
            op == WriteOp::add ? block_bytes(blobs, patcher.slot(key), form.length()) : Bytes{};

        RunList runs;
        for (; i < placed.count() && placed.axis(0)[i] == block; ++i) {
            const std::size_t offset = placed.axis(1)[i] * item;
            alignas(8) std::array<std::byte, max_item_size> value{};
            std::memcpy(value.data(), placed.values.data() + i * item, item);
            if (old.data) add_elements(form.dtype, value.data(), old.data.get() + offset, 1);
            runs.add(offset, {value.data(), item});
        }
        patcher.patch(key, form, runs.bytes());
    }
}

Bytes bytes_in(const Array& values) {
    const Array packed = values.contiguous();
    return {{packed.owner(), packed.data()}, packed.size_bytes()};
}

/// For states whose tails start at different rows, and whose blocks therefore do not correspond.
SlotTable write_differences_by_region(Blobs& blobs, const Content& target, const Content& before,
                                      const Content& after) {
    const DensePtr old_values = dense_values(blobs, before, after.type.shape);
    const DensePtr new_values = dense_values(blobs, after, after.type.shape);
    const Zones zones = target.zones();
    const std::size_t item = item_size(target.type.dtype);
    Patcher patcher(blobs, target);
    for (const Region& region : changed_regions(before, after)) {
        for (const Zone& zone : zones) {
            zone.for_each_overlap(region, [&](const Grid::Overlap& overlap) {
                check_job();
                // Each side's values are laid over zeros, so that they differ only in the overlap.
                const BlockForm form = target.form(zone, overlap.number);
                const auto laid_out = [&](const DenseTensor& values) {
                    const Array block = Array::zeros(form.dtype, form.extents);
                    values.read_into(subregion(region, overlap.in_region),
                                     block.slice(overlap.in_cell));
                    return bytes_in(block);
                };
                patcher.patch(zone.key(overlap.number), form,
                              differing_runs(laid_out(*old_values), laid_out(*new_values), item));
            });
        }
    }
    return patcher.finish();
}

}  // namespace

SlotTable write_elements(Blobs& blobs, const Content& target, EntryCursor& entries, WriteOp op) {
    const Zones zones = target.zones();
    Patcher patcher(blobs, target);
    // Entries come in row-major order, which visits tiles again and again.
    const auto sorter =
        target.grid().is_sequential()
            ? nullptr
            : sparse::EntrySorter::create(target.type.dtype, 2, sparse::Zeros::keep);
    while (const std::optional<Entries> batch = entries.next()) {
        if (sorter) {
            sorter->add(by_block(*batch, zones));
        } else {
            patch_blocks(patcher, blobs, target, by_block(*batch, zones), op);
        }
    }
    if (!sorter) return patcher.finish();
    const auto sorted = sorter->finish();
    while (const std::optional<Entries> batch = sorted->next())
        patch_blocks(patcher, blobs, target, *batch, op);
    return patcher.finish();
}

SlotTable write_block_differences(Blobs& blobs, const Content& target, const Content& before,
                                  const Content& after) {
    if (before.packing.tail != after.packing.tail || target.packing.tail != after.packing.tail) {
        return write_differences_by_region(blobs, target, before, after);
    }
    const Zones zones = target.zones();
    Patcher patcher(blobs, target);
    before.table.for_each_difference(
        after.table, [&](const std::string& key, const SlotPtr& old, const SlotPtr& changed) {
            check_job();
            if (same_place(patcher.slot(key), old)) {
                patcher.slot(key) = changed;
                return;
            }
            const BlockForm form = target.form(zones.of_key(key), zones.of_key(key).number(key));
            patcher.patch(
                key, form,
                differing_runs(block_bytes(blobs, old, form.length()),
                               block_bytes(blobs, changed, form.length()), item_size(form.dtype)));
        });
    return patcher.finish();
}

}  // namespace eindb::storage
