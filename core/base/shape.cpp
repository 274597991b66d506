#include "core/base/shape.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"

namespace eindb {
namespace {

std::optional<Index> try_product(Index product, const Shape& shape) {
    bool overflowed = false;
    for (const Index extent : shape) {
        if (extent == 0) return 0;
        overflowed |= __builtin_mul_overflow(product, extent, &product);
    }
    return overflowed ? std::nullopt : std::optional(product);
}

}  // namespace

Index checked_add(Index a, Index b) {
    Index sum = 0;
    if (__builtin_add_overflow(a, b, &sum)) {
        fail(ErrorCode::too_large, "the size {} + {} does not fit in 63 bits", a, b);
    }
    return sum;
}

Index checked_multiply(Index a, Index b) {
    Index product = 0;
    if (__builtin_mul_overflow(a, b, &product)) {
        fail(ErrorCode::too_large, "the size {} * {} does not fit in 63 bits", a, b);
    }
    return product;
}

std::optional<Index> try_element_count(const Shape& shape) { return try_product(1, shape); }

std::optional<Index> try_byte_count(DType dtype, const Shape& shape) {
    return try_product(static_cast<Index>(item_size(dtype)), shape);
}

Index element_count(const Shape& shape) {
    if (const auto count = try_element_count(shape)) return *count;
    fail(ErrorCode::too_large, "shape {} has 2^63 elements or more", to_string(shape));
}

Index byte_count(DType dtype, const Shape& shape) {
    if (const auto count = try_byte_count(dtype, shape)) return *count;
    fail(ErrorCode::too_large, "a dense {}{} takes 2^63 bytes or more", to_string(dtype),
         to_string(shape));
}

void validate_shape(const Shape& shape) {
    if (shape.size() > max_rank) {
        fail(ErrorCode::bad_request, "a tensor has at most {} axes, not {}", max_rank,
             shape.size());
    }
    if (std::ranges::any_of(shape, [](Index extent) { return extent < 0; })) {
        fail(ErrorCode::bad_request, "shape {} has a negative extent", to_string(shape));
    }
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
    const Shape& shorter = a.size() < b.size() ? a : b;
    Shape result = a.size() < b.size() ? b : a;
    const std::size_t lead = result.size() - shorter.size();
    for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
        Index& extent = result[lead + axis];
        if (extent == 1) extent = shorter[axis];
        if (shorter[axis] != 1 && shorter[axis] != extent) {
            fail(ErrorCode::shape_mismatch, "cannot broadcast {} with {}", to_string(a),
                 to_string(b));
        }
    }
    return result;
}

Shape row_major_strides(const Shape& shape, Index item) {
    Shape strides(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        strides[axis] = item;
        // Only an empty array can be in memory with extents that overflow, and it needs no strides.
        if (__builtin_mul_overflow(item, shape[axis], &item)) item = 0;
    }
    return strides;
}

Coordinate unravel(Index offset, const Shape& shape) {
    Coordinate coordinate(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0 && offset != 0;) {
        coordinate[axis] = offset % shape[axis];
        offset /= shape[axis];
    }
    return coordinate;
}

bool advance(Coordinate& coordinate, const Shape& shape) {
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        if (++coordinate[axis] < shape[axis]) return true;
        coordinate[axis] = 0;
    }
    return false;
}

std::size_t normalize_axis(Index axis, std::size_t rank) {
    const auto count = static_cast<Index>(rank);
    if (axis < -count || axis >= count) {
        fail(ErrorCode::index_error, "axis {} is out of range for a tensor of rank {}", axis, rank);
    }
    return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Axes normalize_axes(const std::vector<Index>& axes, std::size_t rank) {
    Axes result;
    for (const Index given : axes) {
        const std::size_t axis = normalize_axis(given, rank);
        if (std::ranges::count(result, axis) != 0) {
            fail(ErrorCode::bad_request, "axis {} is repeated in {}", axis, to_string(axes));
        }
        result.push_back(axis);
    }
    return result;
}

Axes all_axes(std::size_t rank) {
    Axes axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

std::string to_string(const Shape& shape) {
    std::string text = "[";
    for (const Index extent : shape) {
        if (text.size() > 1) text += ", ";
        text += std::to_string(extent);
    }
    return text + "]";
}

}  // namespace eindb
