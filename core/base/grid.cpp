#include "core/base/grid.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace eindb {
namespace {

Index power_of_two_within(Index limit) {
    return static_cast<Index>(
        std::bit_floor(static_cast<std::uint64_t>(std::max<Index>(limit, 1))));
}

/// The positions of `range` that fall in one cell, on one axis.
struct AxisOverlap {
    Index cell = 0;
    Range in_cell;
    Range in_region;
};

AxisOverlap overlap_from(const Range& range, Index position, Index cell_extent) {
    const Index index = range.at(position);
    const Index offset = index % cell_extent;
    const Index count =
        std::min(ceil_div(cell_extent - offset, range.step), range.count - position);
    return {index / cell_extent, {offset, count, count > 1 ? range.step : 1}, {position, count, 1}};
}

}  // namespace

Shape grown_cell(const Shape& shape, const Shape& grain, Index elements) {
    Shape cell(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        cell[axis] = std::max<Index>(std::min(grain[axis], shape[axis]), 1);
    }
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        const Index room = elements / (element_count(cell) / cell[axis]);
        if (shape[axis] > room) {
            cell[axis] = std::max(cell[axis], power_of_two_within(room));
            if (cell[axis] < shape[axis]) break;
        }
        cell[axis] = std::max<Index>(shape[axis], 1);
    }
    return cell;
}

Grid::Grid(Shape shape, Shape cell)
    : shape_(std::move(shape)), cell_(std::move(cell)), counts_(shape_.size()) {
    std::ranges::transform(shape_, cell_, counts_.begin(), ceil_div);
    size_ = element_count(counts_);
}

Grid Grid::sequential(const Shape& shape, Index elements) {
    Shape endless = shape;
    if (!endless.empty()) endless[0] = elements + 1;
    return {shape, grown_cell(endless, Shape(shape.size(), 1), elements)};
}

Grid Grid::with_grain(const Shape& shape, const Shape& grain, Index elements) {
    return {shape, grown_cell(shape, grain, elements)};
}

bool Grid::is_sequential() const {
    bool spanning = false;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
        if (spanning && counts_[axis] > 1) return false;
        spanning |= cell_[axis] > 1 && (axis == 0 || shape_[axis] > 1);
    }
    return true;
}

Index Grid::cells_within(const Region& region) const {
    Index cells = 1;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
        const Range& range = region[axis];
        if (range.step > 1 && range.count > 1) {
            cells *= cell_[axis] == 1 ? range.count : 0;
            continue;
        }
        const Index end = range.start + range.count;
        const Index last = end == shape_[axis] ? counts_[axis] : end / cell_[axis];
        cells *= std::max<Index>(last - ceil_div(range.start, cell_[axis]), 0);
    }
    return cells;
}

Region Grid::region(Index number) const {
    Region region(shape_.size());
    for (std::size_t axis = shape_.size(); axis-- > 0;) {
        const Index start = number % counts_[axis] * cell_[axis];
        region[axis] = {start, std::min(cell_[axis], shape_[axis] - start), 1};
        number /= counts_[axis];
    }
    return region;
}

Index Grid::cell_size(Index number) const {
    Index size = 1;
    for (std::size_t axis = shape_.size(); axis-- > 0; number /= counts_[axis])
        size *= std::min(cell_[axis], shape_[axis] - number % counts_[axis] * cell_[axis]);
    return size;
}

Index Grid::cell_of(const Coordinate& coordinate) const {
    Index number = 0;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
        number = number * counts_[axis] + coordinate[axis] / cell_[axis];
    }
    return number;
}

void Grid::for_each_overlap(const Region& region,
                            const std::function<void(const Overlap&)>& visit) const {
    if (is_empty(region)) return;
    const std::size_t rank = region.size();
    Overlap overlap{0, Region(rank), Region(rank)};
    for (bool more = true; more;) {
        overlap.number = 0;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            const AxisOverlap part =
                overlap_from(region[axis], overlap.in_region[axis].start, cell_[axis]);
            overlap.number = overlap.number * counts_[axis] + part.cell;
            overlap.in_cell[axis] = part.in_cell;
            overlap.in_region[axis] = part.in_region;
        }
        visit(overlap);

        more = false;
        for (std::size_t axis = rank; !more && axis-- > 0;) {
            Range& done = overlap.in_region[axis];
            more = done.start + done.count < region[axis].count;
            done.start = more ? done.start + done.count : 0;
        }
    }
}

}  // namespace eindb
