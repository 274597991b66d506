#include <algorithm>

#include "core/exec/sparse/merge.h"
#include "core/exec/sparse/operations.h"
#include "core/exec/sparse/sorter.h"

namespace eindb::sparse {
namespace {

/// Past this many parts that interleave, sorting beats merging, which holds batches of each.
constexpr Index max_merged_parts = 8;

class Concatenation final : public SparseTensor {
public:
    Concatenation(std::vector<SparsePtr> parts, std::size_t axis, std::vector<Index> starts,
                  Shape shape)
        : SparseTensor(parts[0]->dtype(), std::move(shape)),
          parts_(std::move(parts)),
          axis_(axis),
          starts_(std::move(starts)) {}

    Cursor scan(const Region& region) const override {
        if (is_empty(region)) return no_entries();
        const Index first = part_at(region[axis_].start);
        const Index count = part_at(region[axis_].last()) - first + 1;
        const auto open = [this, self = shared_from_this(), region, first](Index i) {
            return scan_part(first + i, region);
        };
        const bool in_order = std::all_of(region.begin(), region.begin() + axis_,
                                          [](const Range& range) { return range.count == 1; });
        if (in_order) return chained(count, open);
        if (count > max_merged_parts) return sorted(chained(count, open), dtype(), shape());
        std::vector<Cursor> streams;
        streams.reserve(count);
        for (Index i = 0; i < count; ++i) streams.push_back(open(i));
        return overlaid(std::move(streams), shape());
    }

    std::optional<Index> known_count() const override {
        Index total = 0;
        for (const SparsePtr& part : parts_) {
            const std::optional<Index> count = part->known_count();
            if (!count) return std::nullopt;
            total += *count;
        }
        return total;
    }

private:
    Index part_at(Index index) const {
        return std::upper_bound(starts_.begin(), starts_.end(), index) - starts_.begin() - 1;
    }

    Cursor scan_part(Index part, Region region) const {
        Range& range = region[axis_];
        const Range positions = range.positions_within(starts_[part], starts_[part + 1]);
        if (positions.count == 0) return no_entries();
        range = {range.at(positions.start) - starts_[part], positions.count, range.step};

        Region place = whole(parts_[part]->shape());
        place[axis_].start = starts_[part];
        return transformed(parts_[part]->scan(region),
                           [place](const Entries& batch) { return placed_in(place, batch); });
    }

    std::vector<SparsePtr> parts_;
    std::size_t axis_;
    /// Where each part starts, and lastly the extent.
    std::vector<Index> starts_;
};

}  // namespace

SparsePtr concatenate(std::vector<SparsePtr> parts, std::size_t axis) {
    if (parts.size() == 1) return parts[0];
    std::vector<Index> starts{0};
    for (const SparsePtr& part : parts) {
        starts.push_back(checked_add(starts.back(), part->shape()[axis]));
    }
    Shape shape = parts[0]->shape();
    shape[axis] = starts.back();
    return std::make_shared<Concatenation>(std::move(parts), axis, std::move(starts),
                                           std::move(shape));
}

}  // namespace eindb::sparse
