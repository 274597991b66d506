#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/dtype.h"

namespace eindb {

/// An extent, coordinate, offset or count of elements.
using Index = std::int64_t;

using Shape = std::vector<Index>;
using Coordinate = std::vector<Index>;

/// Axis numbers that have been checked against a rank.
using Axes = std::vector<std::size_t>;

inline constexpr std::size_t max_rank = 32;

constexpr Index ceil_div(Index a, Index b) { return a / b + (a % b > 0 ? 1 : 0); }

/// Both throw `too_large` on overflow.
Index checked_add(Index a, Index b);
Index checked_multiply(Index a, Index b);

/// Empty from 2^63 up, which a sparse shape may reach.
std::optional<Index> try_element_count(const Shape& shape);
std::optional<Index> try_byte_count(DType dtype, const Shape& shape);

/// Both throw `too_large` from 2^63 up.
Index element_count(const Shape& shape);
Index byte_count(DType dtype, const Shape& shape);

/// How many cells `shape` has: approximately, but past 2^63 too.
template <class Real = double>
Real cell_count(const Shape& shape) {
    Real count = 1;
    for (const Index extent : shape) {
        if (extent == 0) return 0;
        count *= static_cast<Real>(extent);
    }
    return count;
}

/// Throws `bad_request` for a negative extent or a rank above `max_rank`.
void validate_shape(const Shape& shape);

/// NumPy's broadcasting. Throws `shape_mismatch`.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// The distance between neighbours on each axis of a row-major array, in units of `item`.
Shape row_major_strides(const Shape& shape, Index item = 1);

/// The coordinate of the element at row-major `offset`.
Coordinate unravel(Index offset, const Shape& shape);

/// Steps `coordinate` to the next one in row-major order; after the last, returns false.
bool advance(Coordinate& coordinate, const Shape& shape);

/// Resolves a negative axis. Throws `index_error` if it is out of range.
std::size_t normalize_axis(Index axis, std::size_t rank);

/// As `normalize_axis`, keeping the order. Throws `bad_request` for a repeated axis.
Axes normalize_axes(const std::vector<Index>& axes, std::size_t rank);

/// 0, 1, ..., rank - 1.
Axes all_axes(std::size_t rank);

/// The members of `all` that are not at `axes`.
template <class T>
std::vector<T> without_axes(const std::vector<T>& all, const Axes& axes) {
    std::vector<T> rest;
    for (std::size_t axis = 0; axis < all.size(); ++axis) {
        if (std::find(axes.begin(), axes.end(), axis) == axes.end()) rest.push_back(all[axis]);
    }
    return rest;
}

/// "[2, 3]".
std::string to_string(const Shape& shape);

}  // namespace eindb
