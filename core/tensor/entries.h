#pragma once

// Operations on one batch of entries. None changes its arguments.

#include <cstdint>
#include <span>
#include <vector>

#include "core/kernels/kernel.h"
#include "core/tensor/tensor.h"

namespace eindb::sparse {

/// Places within one batch.
using Positions = std::vector<std::uint32_t>;

/// How many entries make a batch: the unit of work, sized to stay in a core's cache.
Index batch_entries();

/// The first `axes` numbers of an entry's coordinate.
Coordinate prefix_at(const Entries& entries, Index position, std::size_t axes);
Coordinate coordinate_at(const Entries& entries, Index position);

/// The first and the last element of a region that is not empty.
Coordinate first_corner(const Region& region);
Coordinate last_corner(const Region& region);

/// How many of the ordered `entries` begin with less than `prefix`, and with no more than it.
Index count_before(const Entries& entries, const Coordinate& prefix);
Index count_through(const Entries& entries, const Coordinate& prefix);

/// Where each run of entries that agree on the first `axes` begins, and lastly the count.
Positions group_starts(const Entries& entries, std::size_t axes);

/// The sum of each coordinate's numbers times `strides`, which may leave out trailing axes.
std::vector<Index> offsets_of(const Entries& entries, const Shape& strides);

/// The int64 [rank, count] coordinates at row-major `offsets` in `shape`.
Array coordinates_of(std::vector<Index> offsets, const Shape& shape);

/// `out[i] = values[positions[i]]` and `out[positions[i]] = values[i]`, on contiguous vectors.
Array take(const Array& values, const Positions& positions);
void put(const Array& values, const Positions& positions, const Array& out);

/// The entries at `positions`.
Entries take(const Entries& entries, const Positions& positions);

/// `parts` is not empty.
Entries concatenated(std::span<const Entries> parts);

/// Of a contiguous vector. Negative zero is zero, and NaN is not.
Positions nonzero_positions(const Array& values);
Entries without_zeros(const Entries& entries);

Entries within(const Entries& entries, const Region& region);

/// The same values at coordinates made of the given `axes`.
Entries with_axes(const Entries& entries, const Axes& axes);

/// Turns coordinates into positions in `region`, where they all lie, and back.
Entries relative_to(const Region& region, const Entries& entries);
Entries placed_in(const Region& region, const Entries& entries);

/// Each of `rows` once for every element of `trailing`, whose coordinates extend the row's.
/// `values` holds the results in that order.
Entries spread(const Entries& rows, const Region& trailing, const Array& values);

/// `values` at every element of `region`, in order.
Entries grid_entries(const Region& region, const Array& values);

/// Runs `kernel` on contiguous arrays of one shape.
Array apply_kernel(Kernel kernel, const std::vector<Array>& operands, DType dtype);

/// As NumPy's `astype`, on a contiguous array.
Array cast_values(const Array& values, DType dtype);

/// Calls `visitor.template operator()<size>()`, so that copies of one element have a fixed size.
template <class Visitor>
void visit_item_size(std::size_t size, Visitor&& visitor) {
    switch (size) {
        case 1: return visitor.template operator()<1>();
        case 2: return visitor.template operator()<2>();
        case 4: return visitor.template operator()<4>();
        case 8: return visitor.template operator()<8>();
        default: return visitor.template operator()<max_item_size>();
    }
}

}  // namespace eindb::sparse
