#pragma once

// Bookkeeping on lists that have one item for each axis.

#include <numeric>
#include <vector>

#include "core/base/shape.h"

namespace eindb {

template <class T>
std::vector<T> pick(const std::vector<T>& items, const Axes& axes) {
    std::vector<T> picked;
    picked.reserve(axes.size());
    for (const std::size_t axis : axes) picked.push_back(items[axis]);
    return picked;
}

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

template <class T>
std::vector<T> replaced(std::vector<T> items, std::size_t axis, const T& item) {
    items[axis] = item;
    return items;
}

/// [outer, middle, inner], where the middle is the product of the axes from `first` up to `end`.
inline Shape merged_shape(const Shape& shape, std::size_t first, std::size_t end) {
    const auto product = [&](std::size_t from, std::size_t to) {
        return element_count(Shape(shape.begin() + static_cast<Index>(from),
                                   shape.begin() + static_cast<Index>(to)));
    };
    return {product(0, first), product(first, end), product(end, shape.size())};
}

/// `count` axes from `first`.
inline Axes axis_run(std::size_t first, std::size_t count) {
    Axes axes(count);
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

inline Axes axes_except(const Axes& excluded, std::size_t rank) {
    return without_axes(all_axes(rank), excluded);
}

inline Axes inverse_of(const Axes& permutation) {
    Axes inverse(permutation.size());
    for (std::size_t axis = 0; axis < permutation.size(); ++axis) inverse[permutation[axis]] = axis;
    return inverse;
}

/// Strides that number the cells of `axes` in row-major order, and are 0 on the other axes.
inline Shape strides_over(const Shape& shape, const Axes& axes) {
    const Shape packed = row_major_strides(pick(shape, axes));
    Shape strides(shape.size());
    for (std::size_t i = 0; i < axes.size(); ++i) strides[axes[i]] = packed[i];
    return strides;
}

}  // namespace eindb
