// Cuts a tile into the planes that a reducer takes, following the order of its memory.

#include "core/exec/dense/reduce_tile.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/base/axes.h"
#include "core/base/error.h"

namespace eindb::dense {
namespace {

/// Below this many elements in a plane, a copy of the tile costs less than a call for each.
constexpr Index smallest_plane = 128;

/// One or more axes of a tile, and what a step along them moves.
struct TileAxis {
    Index extent = 1;
    Index element_step = 1;
    Index state_step = 0;  ///< Zero if reduced.
    Index position_step = 0;

    bool continues(const TileAxis& inner) const {
        return state_step == inner.extent * inner.state_step &&
               position_step == inner.extent * inner.position_step;
    }
};

/// From the outermost in memory inward, with broadcast axes first.
Axes memory_order(const Array& tile) {
    Axes order = all_axes(tile.rank());
    const auto key = [&](std::size_t axis) {
        const Index stride = tile.strides()[axis];
        return std::tuple(stride != 0, -std::abs(stride), axis);
    };
    std::ranges::sort(order, {}, key);
    return order;
}

Axes reduced_axes_first(const std::vector<bool>& reduced) {
    Axes order = all_axes(reduced.size());
    std::ranges::sort(order, {}, [&](std::size_t axis) { return std::pair(!reduced[axis], axis); });
    return order;
}

/// The axes of a tile that is packed in `order`: from the innermost outward, without those of
/// extent 1, and joined where they can be.
std::vector<TileAxis> packed_axes(const Shape& shape, const Axes& order,
                                  const TilePlacement& placement, bool uses_positions) {
    Axes kept = all_axes(shape.size());
    std::erase_if(kept, [&](std::size_t axis) { return placement.reduced[axis]; });
    const Shape element_steps = strides_over(shape, order);
    const Shape state_steps = strides_over(shape, kept);

    std::vector<TileAxis> axes;
    for (std::size_t i = order.size(); i-- > 0;) {
        const std::size_t axis = order[i];
        if (shape[axis] == 1) continue;
        const TileAxis next{shape[axis], element_steps[axis], state_steps[axis],
                            uses_positions ? placement.position_steps[axis] : 0};
        if (!axes.empty() && next.continues(axes.back())) {
            axes.back().extent *= next.extent;
        } else {
            axes.push_back(next);
        }
    }
    return axes;
}

/// A plane, and the axes along which it repeats.
struct Cut {
    TileAxis depth;
    TileAxis width;
    std::vector<TileAxis> outer;

    bool has_consecutive_elements() const {
        return (depth.element_step == 1 && (depth.extent > 1 || width.extent == 1)) ||
               (width.element_step == 1 && width.extent > 1);
    }
    bool is_efficient() const {
        return has_consecutive_elements() &&
               (outer.empty() || depth.extent * width.extent >= smallest_plane);
    }
};

Cut cut_into_planes(const std::vector<TileAxis>& axes) {
    Cut cut;
    for (const TileAxis& axis : axes) {
        if (axis.state_step == 0 && cut.depth.extent == 1) {
            cut.depth = axis;
        } else if (axis.state_step == 1) {
            cut.width = axis;
        } else {
            cut.outer.push_back(axis);
        }
    }
    return cut;
}

void add_planes(const Reducer& reducer, const Array& tile, const Cut& cut, Index position,
                std::byte* states) {
    Shape extents;
    for (const TileAxis& axis : cut.outer) extents.insert(extents.begin(), axis.extent);
    Coordinate at(extents.size());
    do {
        Index element = 0;
        Index state = 0;
        Index offset = 0;
        for (std::size_t i = 0; i < at.size(); ++i) {
            const Index steps = at[at.size() - 1 - i];
            element += steps * cut.outer[i].element_step;
            state += steps * cut.outer[i].state_step;
            offset += steps * cut.outer[i].position_step;
        }
        const Plane plane{.data = tile.data() + element * reducer.item_size,
                          .depth = cut.depth.extent,
                          .depth_stride = cut.depth.element_step,
                          .width = cut.width.extent,
                          .width_stride = cut.width.element_step,
                          .position = position + offset,
                          .position_step = cut.depth.position_step};
        reducer.add(plane, states + state * reducer.state_size);
    } while (advance(at, extents));
}

}  // namespace

void reduce_tile(const Reducer& reducer, const Array& tile, const TilePlacement& placement,
                 std::byte* states) {
    const auto cut_in = [&](const Axes& order) {
        return cut_into_planes(packed_axes(tile.shape(), order, placement, reducer.uses_positions));
    };
    Axes order = memory_order(tile);
    Cut cut = cut_in(order);
    if (!cut.is_efficient()) {
        order = reduced_axes_first(placement.reduced);
        cut = cut_in(order);
        ensure(cut.has_consecutive_elements(), "a reordered tile has planes");
    }
    // A slice of an array in memory has gaps where the same values from a spill have none. Packing
    // it gives both the same planes, and so the same rounding.
    add_planes(reducer, tile.transposed(order).contiguous(), cut, placement.position, states);
}

}  // namespace eindb::dense
