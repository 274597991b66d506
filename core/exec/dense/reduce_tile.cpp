// Cuts a tile into the planes that a reducer takes, following the order of its memory.

#include "core/exec/dense/reduce_tile.h"

#include <algorithm>
#include <tuple>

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
        return element_step == inner.extent * inner.element_step &&
               state_step == inner.extent * inner.state_step &&
               position_step == inner.extent * inner.position_step;
    }
};

/// From the innermost in memory outward, without those of extent 1, and joined where they can be.
std::vector<TileAxis> axes_by_stride(const Array& tile, const TilePlacement& placement,
                                     bool uses_positions) {
    const auto item = static_cast<Index>(item_size(tile.dtype()));
    std::vector<TileAxis> axes;
    Index states = 1;
    for (std::size_t axis = tile.rank(); axis-- > 0;) {
        const Index extent = tile.shape()[axis];
        if (extent == 1) continue;
        const bool reduced = placement.reduced[axis];
        axes.push_back({extent, tile.strides()[axis] / item, reduced ? 0 : states,
                        uses_positions ? placement.position_steps[axis] : 0});
        if (!reduced) states *= extent;
    }
    // Broadcast axes go last, since the kernels want consecutive elements.
    const auto key = [](const TileAxis& axis) {
        return std::tuple(axis.element_step == 0, std::abs(axis.element_step), axis.state_step,
                          axis.position_step);
    };
    std::sort(axes.begin(), axes.end(),
              [&](const TileAxis& a, const TileAxis& b) { return key(a) < key(b); });

    std::vector<TileAxis> joined;
    for (const TileAxis& axis : axes) {
        if (!joined.empty() && axis.continues(joined.back())) {
            joined.back().extent *= axis.extent;
        } else {
            joined.push_back(axis);
        }
    }
    return joined;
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

/// The same array, with its reduced axes outermost in memory.
Array with_reduced_axes_first(const Array& tile, const std::vector<bool>& reduced) {
    Axes order = all_axes(tile.rank());
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
        return reduced[a] == reduced[b] ? a < b : reduced[a];
    });
    Axes inverse(order.size());
    for (std::size_t i = 0; i < order.size(); ++i) inverse[order[i]] = i;
    return tile.transposed(order).contiguous().transposed(inverse);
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
    const auto cut_of = [&](const Array& array) {
        return cut_into_planes(axes_by_stride(array, placement, reducer.uses_positions));
    };
    if (const Cut cut = cut_of(tile); cut.is_efficient()) {
        add_planes(reducer, tile, cut, placement.position, states);
        return;
    }
    const Array copy = with_reduced_axes_first(tile, placement.reduced);
    const Cut cut = cut_of(copy);
    ensure(cut.has_consecutive_elements(), "a copied tile has planes");
    add_planes(reducer, copy, cut, placement.position, states);
}

}  // namespace eindb::dense
