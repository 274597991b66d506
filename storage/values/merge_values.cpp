#include "storage/values/merge_values.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/exec/dense/mapped.h"
#include "storage/values/append.h"
#include "storage/values/block.h"
#include "storage/values/changed_parts.h"
#include "storage/values/compare.h"
#include "storage/values/compare_elements.h"
#include "storage/values/dense_write.h"
#include "storage/values/sparse_read.h"
#include "storage/values/sparse_write.h"

namespace eindb::storage {
namespace {

/// The same elements of the three sides, contiguous. A side has zeros in the rows that it lacks.
struct ThreeSides {
    Array base;
    Array origin;
    Array fork;
    /// The positions of those that both sides appended, for which zero is no common past.
    Range appended_twice;
};

struct Decision {
    /// The elements to take from the fork.
    sparse::Positions taken;
    sparse::Positions conflicts;
    /// Whether the result is the fork's throughout.
    bool is_all_fork = true;
};

Decision decide(const ThreeSides& sides, Prefer prefer) {
    const auto by_fork = differing_elements(sides.base, sides.fork);
    const auto by_origin = differing_elements(sides.base, sides.origin);
    const auto apart = differing_elements(sides.origin, sides.fork);
    const Range& twice = sides.appended_twice;
    Decision decision;
    for (std::uint32_t i = 0; i < apart.size(); ++i) {
        if (apart[i] == 0) continue;
        const bool is_conflict =
            (by_fork[i] != 0 && by_origin[i] != 0) || (i >= twice.start && i <= twice.last());
        if (is_conflict) decision.conflicts.push_back(i);
        if (is_conflict ? prefer == Prefer::fork : by_fork[i] != 0) {
            decision.taken.push_back(i);
        } else {
            decision.is_all_fork = false;
        }
    }
    return decision;
}

/// Of entries in coordinate order.
Places places_of(const Entries& entries) {
    Places places{.count = entries.count()};
    if (places.count == 0) return places;
    for (Index axis = 0; axis < entries.coordinates.shape()[0]; ++axis) {
        const Index* indices = entries.axis(axis);
        const auto [low, high] = std::minmax_element(indices, indices + places.count);
        places.low.push_back(*low);
        places.high.push_back(*high);
    }
    for (Index i = 0; i < std::min<Index>(places.count, Places::most_listed); ++i)
        places.first.push_back(sparse::coordinate_at(entries, i));
    return places;
}

/// Of the elements at row-major `positions` in `region`.
Places places_in(const Region& region, const sparse::Positions& positions) {
    Places places;
    for (auto first = positions.begin(); first != positions.end();) {
        const Index count = std::min<Index>(positions.end() - first, sparse::batch_entries());
        const Entries batch{sparse::coordinates_of({first, first + count}, shape_of(region)),
                            Array::zeros(DType::boolean, {count})};
        places.add(places_of(sparse::placed_in(region, batch)));
        first += count;
    }
    return places;
}

/// The rows that each step of a merge looks at.
struct RowPlan {
    RowPlan(const TensorType& base, const TensorType& origin, const TensorType& fork)
        : base_end(row_count(base)),
          twice_end(std::min(row_count(origin), row_count(fork))),
          fork_end(row_count(fork)) {}

    Index base_end;
    /// Both sides appended the rows from `base_end` up to this.
    Index twice_end;
    Index fork_end;
};

/// A dense `origin`, with strings at least as wide as `widest`, and zeros down to the fork's end.
Content with_room_for(Blobs& blobs, Content origin, DType widest, const TensorType& fork) {
    if (widest > origin.type.dtype) {
        const TensorPtr values =
            dense::with_width(dense_values(blobs, origin, origin.type.shape), widest);
        origin = {values->type(),
                  Packing::of(values->type(), origin.packing.under({})),
                  {},
                  origin.chain};
        origin.table = fill_blocks(blobs, origin, whole(values->shape()), dense_view(values));
    }
    if (row_count(fork) <= row_count(origin.type)) return origin;
    Shape added = fork.shape;
    added[0] -= origin.type.shape[0];
    return append_blocks(blobs, origin,
                         array_tensor(Array::filled(Scalar::zero(origin.type.dtype), added)));
}

class BlockMerger {
public:
    BlockMerger(Blobs& blobs, const Content& base, const Content& origin, const Content& fork,
                Prefer prefer)
        : blobs_(blobs),
          rows_(base.type, origin.type, fork.type),
          prefer_(prefer),
          fork_(fork),
          target_(
              with_room_for(blobs, origin, std::max(base.type.dtype, fork.type.dtype), fork.type)),
          zones_(target_.zones()),
          parts_(target_),
          has_grown_(row_count(fork.type) > row_count(origin.type)) {
        parts_.add(base, fork, rows_between(fork.type, 0, rows_.base_end));
        if (rows_.fork_end > rows_.base_end)
            parts_.add(target_, fork, rows_between(fork.type, rows_.base_end, rows_.fork_end));
        target_.check_room_for_tiles(parts_.size());
        base_values_ = parts_.values(blobs, base, target_.type.dtype);
        origin_values_ = parts_.values(blobs, target_, target_.type.dtype);
        fork_values_ = parts_.values(blobs, fork, target_.type.dtype);
    }

    MergedValues merge() const {
        MergedValues merged;
        SlotTable::Changes changes;
        parts_.for_each([&](const Part& part) { return merge_part(part); },
                        [&](const Part& part, const MergedPart& result) {
                            if (result.slot) changes.emplace_back(part.first, *result.slot);
                            merged.conflicts.add(result.conflicts);
                            return true;
                        });
        if (has_grown_ || !changes.empty())
            merged.content = target_.with(target_.table.with(std::move(changes)));
        return merged;
    }

private:
    using Part = ChangedParts::Part;

    struct MergedPart {
        /// Empty if the block stays as it is.
        std::optional<SlotPtr> slot;
        Places conflicts;
    };

    MergedPart merge_part(const Part& part) const {
        const auto& [key, region] = part;
        ThreeSides sides{base_values_->read(region).contiguous(),
                         origin_values_->read(region).contiguous(),
                         fork_values_->read(region).contiguous(),
                         {}};
        if (!region.empty()) {
            const Range twice = region[0].positions_within(rows_.base_end, rows_.twice_end);
            const Index row = sides.fork.size() / region[0].count;
            sides.appended_twice = {twice.start * row, twice.count * row};
        }
        const Decision decision = decide(sides, prefer_);
        MergedPart merged{.conflicts = places_in(region, decision.conflicts)};
        if (decision.taken.empty()) return merged;
        merged.slot = decision.is_all_fork && is_block_of_both(part)
                          ? fork_.table.slots()[key]
                          : patched(part, sides, decision.taken);
        return merged;
    }

    /// Whether the part is all of one block, under the same key in the target and in the fork.
    bool is_block_of_both(const Part& part) const {
        return have_same_blocks(target_, fork_) && target_.packing.tail == fork_.packing.tail &&
               target_.packing.compression == fork_.packing.compression &&
               zones_.region(part.first) == part.second &&
               fork_.zones().region(part.first) == part.second;
    }

    SlotPtr patched(const Part& part, const ThreeSides& sides,
                    const sparse::Positions& taken) const {
        const auto& [key, region] = part;
        const std::size_t item = item_size(target_.type.dtype);
        const Array values =
            Array::copy_of(target_.type.dtype, sides.origin.shape(), sides.origin.data());
        for (const std::size_t i : taken)
            std::memcpy(values.mutable_data() + i * item, sides.fork.data() + i * item, item);

        const Zone& zone = zones_.of_key(key);
        const BlockForm form = target_.form(zone, zone.number(key));
        const SlotPtr& old = target_.table.slots()[key];
        const Buffer block = copy_of_block(blobs_, old, form.length());
        copy_elements(values, Array::over(form.dtype, form.extents, block)
                                  .slice(relative_to(zone.grid.region(zone.number(key)), region)));
        return patched_block(
            blobs_, old, form,
            differing_runs(block_bytes(blobs_, old, form.length()), {block, form.length()}, item),
            parts_.size() <= most_blocks_in_memory ? Staging::in_memory : Staging::on_disk);
    }

    Blobs& blobs_;
    RowPlan rows_;
    Prefer prefer_;
    const Content& fork_;
    Content target_;
    Zones zones_;
    ChangedParts parts_;
    bool has_grown_;
    DensePtr base_values_;
    DensePtr origin_values_;
    DensePtr fork_values_;
};

/// Yields the entries that a merge takes from a sparse fork, and notes its conflicts meanwhile.
class EntryMerger final : public EntryCursor {
public:
    EntryMerger(const Blobs& blobs, const Content& base, const Content& origin, const Content& fork,
                Prefer prefer)
        : rows_(base.type, origin.type, fork.type),
          prefer_(prefer),
          base_(blobs, base),
          origin_(blobs, origin),
          changes_(sparse::chained(rows_.fork_end > rows_.base_end ? 2 : 1, [&](Index step) {
              return step == 0 ? sparse::filtered(entry_differences(blobs, base, fork),
                                                  rows_between(fork.type, 0, rows_.base_end))
                               : sparse::filtered(
                                     entry_differences(blobs, origin, fork),
                                     rows_between(fork.type, rows_.base_end, rows_.fork_end));
          })) {}

    std::optional<Entries> next() override {
        while (const std::optional<Entries> batch = changes_->next()) {
            ThreeSides sides{base_.values_at(*batch), origin_.values_at(*batch), batch->values, {}};
            if (rows_.twice_end > rows_.base_end) {
                const Index first = sparse::count_before(*batch, {rows_.base_end});
                sides.appended_twice = {first,
                                        sparse::count_before(*batch, {rows_.twice_end}) - first};
            }
            const Decision decision = decide(sides, prefer_);
            conflicts_.add(places_of(sparse::take(*batch, decision.conflicts)));
            if (decision.taken.empty()) continue;
            has_taken_ = true;
            return sparse::take(*batch, decision.taken);
        }
        return std::nullopt;
    }

    bool has_taken() const { return has_taken_; }
    const Places& conflicts() const { return conflicts_; }

private:
    RowPlan rows_;
    Prefer prefer_;
    PageLookup base_;
    PageLookup origin_;
    sparse::Cursor changes_;
    bool has_taken_ = false;
    Places conflicts_;
};

}  // namespace

MergedValues merge_values(Blobs& blobs, const Content& base, const Content& origin,
                          const Content& fork, Prefer prefer) {
    if (!fork.is_sparse()) return BlockMerger(blobs, base, origin, fork, prefer).merge();

    Content target = origin;
    target.type.shape = std::max(origin.type.shape, fork.type.shape);
    EntryMerger taken(blobs, base, origin, fork, prefer);
    target.table = write_page_entries(blobs, target, taken, WriteOp::set, {fork, nullptr});
    MergedValues merged{.conflicts = taken.conflicts()};
    if (taken.has_taken() || target.type != origin.type) merged.content = std::move(target);
    return merged;
}

}  // namespace eindb::storage
