#include "core/base/index_map.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/base/error.h"

namespace eindb {
namespace {

/// Adds an output axis of `extent` that walks the next input axis. A lone index gets step 1, so
/// that composing maps cannot overflow.
void follow(IndexMap& map, Index extent, Index offset = 0, Index step = 1) {
    map.input_axes.push_back({extent > 0 ? offset : 0, extent > 1 ? step : 1, map.shape.size()});
    map.shape.push_back(extent);
}

void follow_slice(IndexMap& map, const Slice& slice, Index extent) {
    const Index step = std::max(slice.step.value_or(1), -std::numeric_limits<Index>::max());
    if (step == 0) fail(ErrorCode::index_error, "a slice's step cannot be zero");
    const Index lowest = step > 0 ? 0 : -1;
    const Index highest = extent + lowest;
    const auto resolve = [&](const std::optional<Index>& bound, Index absent) {
        return bound ? std::clamp(*bound < 0 ? *bound + extent : *bound, lowest, highest) : absent;
    };
    const Index start = resolve(slice.start, step > 0 ? lowest : highest);
    const Index stop = resolve(slice.stop, step > 0 ? highest : lowest);
    const Index span = std::max<Index>(step > 0 ? stop - start : start - stop, 0);
    follow(map, ceil_div(span, std::abs(step)), start, step);
}

void pin(IndexMap& map, Index index, Index extent) {
    if (index < -extent || index >= extent) {
        fail(ErrorCode::index_error, "index {} is out of range for axis {}, whose extent is {}",
             index, map.input_axes.size(), extent);
    }
    map.input_axes.push_back({index < 0 ? index + extent : index, 1, std::nullopt});
}

template <class Kind>
std::size_t count_of(const std::vector<Subscript>& subscripts) {
    return std::ranges::count_if(
        subscripts, [](const Subscript& item) { return std::holds_alternative<Kind>(item); });
}

}  // namespace

IndexMap IndexMap::identity(const Shape& shape) {
    IndexMap map;
    for (const Index extent : shape) follow(map, extent);
    return map;
}

IndexMap IndexMap::subscripted(const Shape& input, const std::vector<Subscript>& subscripts) {
    const std::size_t indexed = count_of<Index>(subscripts) + count_of<Slice>(subscripts);
    if (indexed > input.size()) {
        fail(ErrorCode::index_error, "too many indices: {} for a tensor of shape {}", indexed,
             to_string(input));
    }
    if (count_of<Ellipsis>(subscripts) > 1) {
        fail(ErrorCode::index_error, "an index can have only one ellipsis (...)");
    }

    IndexMap map;
    const auto next_extent = [&] { return input[map.input_axes.size()]; };
    for (const Subscript& item : subscripts) {
        if (const auto* index = std::get_if<Index>(&item)) {
            pin(map, *index, next_extent());
        } else if (const auto* slice = std::get_if<Slice>(&item)) {
            follow_slice(map, *slice, next_extent());
        } else if (std::holds_alternative<NewAxis>(item)) {
            map.shape.push_back(1);
        } else {
            for (std::size_t i = indexed; i < input.size(); ++i) follow(map, next_extent());
        }
    }
    while (map.input_axes.size() < input.size()) follow(map, next_extent());
    validate_shape(map.shape);
    return map;
}

IndexMap IndexMap::sliced(const Region& region) {
    IndexMap map = identity(shape_of(region));
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
        if (region[axis].count > 0) map.input_axes[axis].offset = region[axis].start;
        if (region[axis].count > 1) map.input_axes[axis].step = region[axis].step;
    }
    return map;
}

IndexMap IndexMap::permuted(const Shape& input, const Axes& permutation) {
    IndexMap map = identity(input);
    for (std::size_t axis = 0; axis < permutation.size(); ++axis) {
        map.input_axes[permutation[axis]].follows = axis;
        map.shape[axis] = input[permutation[axis]];
    }
    return map;
}

IndexMap IndexMap::broadcast(const Shape& input, const Shape& shape) {
    validate_shape(shape);
    const auto refuse = [&] {
        fail(ErrorCode::shape_mismatch, "cannot broadcast {} to {}", to_string(input),
             to_string(shape));
    };
    if (input.size() > shape.size()) refuse();

    IndexMap map{std::vector<InputAxis>(input.size()), shape};
    const std::size_t lead = shape.size() - input.size();
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        if (input[axis] == shape[lead + axis]) {
            map.input_axes[axis].follows = lead + axis;
        } else if (input[axis] != 1) {
            refuse();
        }
    }
    return map;
}

IndexMap IndexMap::then(const IndexMap& next) const {
    IndexMap composed{input_axes, next.shape};
    for (InputAxis& axis : composed.input_axes) {
        if (!axis.follows) continue;
        const InputAxis& middle = next.input_axes[*axis.follows];
        axis = {axis.offset + axis.step * middle.offset, axis.step * middle.step, middle.follows};
    }
    return composed;
}

Region IndexMap::input_region(const Region& region) const {
    Region result;
    result.reserve(input_axes.size());
    for (const InputAxis& axis : input_axes) {
        if (!axis.follows) {
            result.push_back({axis.offset, 1, 1});
            continue;
        }
        const Range& range = region[*axis.follows];
        const Index lowest = axis.step > 0 || range.count == 0 ? range.start : range.last();
        result.push_back({axis.offset + axis.step * lowest, range.count,
                          range.count > 1 ? std::abs(axis.step) * range.step : 1});
    }
    return result;
}

bool IndexMap::repeats() const {
    const auto walked = std::ranges::count_if(input_axes, [this](const InputAxis& axis) {
        return axis.follows && shape[*axis.follows] > 1;
    });
    return walked < std::ranges::count_if(shape, [](Index extent) { return extent > 1; });
}

bool IndexMap::reorders() const {
    std::size_t latest = 0;
    for (const InputAxis& axis : input_axes) {
        if (!axis.follows || shape[*axis.follows] <= 1) continue;
        if (*axis.follows < latest) return true;
        latest = *axis.follows;
    }
    return false;
}

}  // namespace eindb
