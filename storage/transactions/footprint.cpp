#include "storage/transactions/footprint.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "core/base/job.h"
#include "storage/values/sparse_read.h"

namespace eindb::storage {
namespace {

constexpr Index most_regions = 32768;

bool region_before(const Region& a, const Region& b) {
    return std::lexicographical_compare(
        a.begin(), a.end(), b.begin(), b.end(), [](const Range& x, const Range& y) {
            return std::tie(x.start, x.count, x.step) < std::tie(y.start, y.count, y.step);
        });
}

bool same_bytes(const Array& a, const Array& b) {
    return std::memcmp(a.contiguous().data(), b.contiguous().data(), a.size_bytes()) == 0;
}

}  // namespace

void Footprint::add(const Region& region) {
    if (is_empty(region) || (!regions_.empty() && regions_.back() == region)) return;
    if (std::ssize(regions_) == most_regions) coarsen();
    regions_.push_back(region);
}

void Footprint::add(const Entries& entries) {
    const Index group = ceil_div(entries.count(), most_regions / 2);
    Region box(entries.coordinates.shape()[0]);
    for (Index first = 0; first < entries.count(); first += group) {
        const Index last = std::min(first + group, entries.count());
        for (std::size_t axis = 0; axis < box.size(); ++axis) {
            const auto [low, high] =
                std::minmax_element(entries.axis(axis) + first, entries.axis(axis) + last);
            box[axis] = {*low, *high - *low + 1, 1};
        }
        add(box);
    }
}

void Footprint::coarsen() {
    std::sort(regions_.begin(), regions_.end(), region_before);
    regions_.erase(std::unique(regions_.begin(), regions_.end()), regions_.end());
    if (std::ssize(regions_) <= most_regions / 2) return;

    const std::size_t last = regions_.size() - 1;
    for (std::size_t i = 0; i <= last; i += 2) {
        regions_[i / 2] = hull(regions_[i], regions_[std::min(i + 1, last)]);
    }
    regions_.resize(last / 2 + 1);
}

bool Footprint::differs(const Blobs& blobs, const Content& before, const Content& after) const {
    if (!after.is_sparse()) return differs_in_blocks(blobs, before, after);
    const sparse::Cursor changes = sparse::rebatched(entry_differences(blobs, before, after));
    while (const std::optional<Entries> batch = changes->next()) {
        if (meets(*batch)) return true;
    }
    return false;
}

bool Footprint::meets(const Entries& entries) const {
    return std::any_of(regions_.begin(), regions_.end(), [&](const Region& region) {
        check_job();
        const Index first = sparse::count_before(entries, sparse::first_corner(region));
        const Index end = sparse::count_through(entries, sparse::last_corner(region));
        return first < end && sparse::within(entries.slice(first, end - first), region).count() > 0;
    });
}

bool Footprint::differs_in_blocks(const Blobs& blobs, const Content& before,
                                  const Content& after) const {
    const std::vector<Region> changed = changed_regions(before, after);
    if (changed.empty()) return false;
    const DensePtr old_values = dense_values(blobs, before, after.type.shape);
    const DensePtr new_values = dense_values(blobs, after, after.type.shape);
    const auto differs_within = [&](const Region& touched, const Region& block) {
        check_job();
        const std::optional<Region> part = intersection(touched, block);
        return part && !same_bytes(old_values->read(*part), new_values->read(*part));
    };

    // A block that holds an element starts at most this far before it on each axis.
    Shape reach(after.type.shape.size());
    for (const Region& block : changed) {
        for (std::size_t axis = 0; axis < reach.size(); ++axis)
            reach[axis] = std::max(reach[axis], block[axis].count - 1);
    }
    return std::ranges::any_of(regions_, [&](const Region& touched) {
        Coordinate earliest = sparse::first_corner(touched);
        for (std::size_t axis = 0; axis < reach.size(); ++axis) earliest[axis] -= reach[axis];
        const auto first = std::ranges::lower_bound(changed, earliest, {}, sparse::first_corner);
        const auto last = std::ranges::upper_bound(changed, sparse::last_corner(touched), {},
                                                   sparse::first_corner);
        return std::any_of(first, last,
                           [&](const Region& block) { return differs_within(touched, block); });
    });
}

}  // namespace eindb::storage
