#include "core/tensor/entries.h"

#include <algorithm>
#include <cstring>

#include "core/base/settings.h"

namespace eindb::sparse {
namespace {

std::size_t rank_of(const Entries& entries) {
    return static_cast<std::size_t>(entries.coordinates.shape()[0]);
}

/// The same values, with coordinates of another rank that are yet to be written.
Entries with_new_coordinates(const Array& values, std::size_t rank) {
    return {Array::allocate(DType::int64, {static_cast<Index>(rank), values.shape()[0]}), values};
}

/// Narrows to the entries that begin with `prefix`, one axis at a time.
std::pair<Index, Index> prefix_range(const Entries& entries, const Coordinate& prefix) {
    Index begin = 0;
    Index end = entries.count();
    for (std::size_t axis = 0; axis < prefix.size() && begin < end; ++axis) {
        const Index* column = entries.axis(axis);
        const auto [first, last] = std::equal_range(column + begin, column + end, prefix[axis]);
        begin = first - column;
        end = last - column;
    }
    return {begin, end};
}

Positions positions_of_set(const std::vector<std::uint8_t>& flags) {
    Positions positions(flags.size());
    std::uint32_t* out = positions.data();
    const std::uint8_t* flag = flags.data();
    for (std::size_t i = 0, count = flags.size(); i < count; ++i) {
        *out = static_cast<std::uint32_t>(i);
        out += flag[i];
    }
    positions.resize(static_cast<std::size_t>(out - positions.data()));
    return positions;
}

/// The bits of an element's first word that tell it from zero: all but the signs of floats.
std::uint64_t magnitude_mask(DType dtype) {
    if (!is_inexact(dtype)) return ~std::uint64_t{0};
    if (dtype == DType::complex64) return 0x7fff'ffff'7fff'ffffU;
    return ~(std::uint64_t{1} << (8 * item_size(real_dtype(dtype)) - 1));
}

template <std::size_t Size>
bool is_nonzero(const std::byte* element, std::uint64_t mask) {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    std::memcpy(&low, element, std::min<std::size_t>(Size, 8));
    if constexpr (Size > 8) std::memcpy(&high, element + 8, 8);
    return ((low | high) & mask) != 0;
}

bool has_zero(const Array& values) {
    const std::uint64_t mask = magnitude_mask(values.dtype());
    const std::byte* data = values.data();
    const Index count = values.size();
    bool found = false;
    visit_item_size(item_size(values.dtype()), [&]<std::size_t Size>() {
        Index i = 0;
        while (i < count && is_nonzero<Size>(data + i * Size, mask)) ++i;
        found = i < count;
    });
    return found;
}

}  // namespace

Index batch_entries() { return std::clamp<Index>(settings().block_bytes / 8, 2, Index{1} << 15U); }

Coordinate prefix_at(const Entries& entries, Index position, std::size_t axes) {
    Coordinate prefix(axes);
    for (std::size_t axis = 0; axis < axes; ++axis) prefix[axis] = entries.axis(axis)[position];
    return prefix;
}

Coordinate coordinate_at(const Entries& entries, Index position) {
    return prefix_at(entries, position, rank_of(entries));
}

Coordinate first_corner(const Region& region) {
    Coordinate corner;
    corner.reserve(region.size());
    for (const Range& range : region) corner.push_back(range.start);
    return corner;
}

Coordinate last_corner(const Region& region) {
    Coordinate corner;
    corner.reserve(region.size());
    for (const Range& range : region) corner.push_back(range.last());
    return corner;
}

Index count_before(const Entries& entries, const Coordinate& prefix) {
    return prefix_range(entries, prefix).first;
}

Index count_through(const Entries& entries, const Coordinate& prefix) {
    return prefix_range(entries, prefix).second;
}

Positions group_starts(const Entries& entries, std::size_t axes) {
    const Index count = entries.count();
    std::vector<std::uint8_t> flags(static_cast<std::size_t>(count) + 1);
    std::uint8_t* starts = flags.data();
    starts[0] = starts[count] = 1;
    for (std::size_t axis = 0; axis < axes; ++axis) {
        const Index* column = entries.axis(axis);
        for (Index i = 1; i < count; ++i) starts[i] |= column[i] != column[i - 1] ? 1U : 0U;
    }
    return positions_of_set(flags);
}

std::vector<Index> offsets_of(const Entries& entries, const Shape& strides) {
    const Index count = entries.count();
    // An axis with a stride of 1 needs no arithmetic.
    const auto plain = static_cast<std::size_t>(std::ranges::find(strides, 1) - strides.begin());
    std::vector<Index> offsets = plain < strides.size()
                                     ? std::vector(entries.axis(plain), entries.axis(plain) + count)
                                     : std::vector<Index>(static_cast<std::size_t>(count));
    Index* out = offsets.data();
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        const Index stride = strides[axis];
        if (stride == 0 || axis == plain) continue;
        const Index* column = entries.axis(axis);
        for (Index i = 0; i < count; ++i) out[i] += column[i] * stride;
    }
    return offsets;
}

Array coordinates_of(std::vector<Index> offsets, const Shape& shape) {
    const Index count = std::ssize(offsets);
    Array coordinates = Array::allocate(DType::int64, {std::ssize(shape), count});
    if (shape.empty()) return coordinates;
    for (Index axis = std::ssize(shape) - 1; axis > 0; --axis) {
        const Index extent = shape[axis];
        Index* number = coordinates.mutable_data<Index>() + axis * count;
        for (Index& offset : offsets) {
            *number++ = offset % extent;
            offset /= extent;
        }
    }
    std::copy(offsets.begin(), offsets.end(), coordinates.mutable_data<Index>());
    return coordinates;
}

Array take(const Array& values, const Positions& positions) {
    Array taken = Array::allocate(values.dtype(), {std::ssize(positions)});
    visit_item_size(item_size(values.dtype()), [&]<std::size_t Size>() {
        const std::byte* from = values.data();
        std::byte* to = taken.mutable_data();
        for (const std::size_t position : positions) {
            std::memcpy(to, from + position * Size, Size);
            to += Size;
        }
    });
    return taken;
}

void put(const Array& values, const Positions& positions, const Array& out) {
    visit_item_size(item_size(values.dtype()), [&]<std::size_t Size>() {
        const std::byte* from = values.data();
        std::byte* to = out.mutable_data();
        for (const std::size_t position : positions) {
            std::memcpy(to + position * Size, from, Size);
            from += Size;
        }
    });
}

Entries take(const Entries& entries, const Positions& positions) {
    Entries taken = with_new_coordinates(take(entries.values, positions), rank_of(entries));
    for (std::size_t axis = 0; axis < rank_of(entries); ++axis) {
        const Index* from = entries.axis(axis);
        Index* to = taken.mutable_axis(axis);
        for (const std::uint32_t position : positions) *to++ = from[position];
    }
    return taken;
}

Entries concatenated(std::span<const Entries> parts) {
    if (parts.size() == 1) return parts[0];
    Index total = 0;
    for (const Entries& part : parts) total += part.count();
    const std::size_t rank = rank_of(parts[0]);
    Entries all = Entries::allocate(parts[0].values.dtype(), rank, total);
    std::byte* values = all.values.mutable_data();
    Index filled = 0;
    for (const Entries& part : parts) {
        for (std::size_t axis = 0; axis < rank; ++axis) {
            std::copy_n(part.axis(axis), part.count(), all.mutable_axis(axis) + filled);
        }
        values = std::copy_n(part.values.data(), part.values.size_bytes(), values);
        filled += part.count();
    }
    return all;
}

Positions nonzero_positions(const Array& values) {
    const std::uint64_t mask = magnitude_mask(values.dtype());
    std::vector<std::uint8_t> flags(static_cast<std::size_t>(values.size()));
    visit_item_size(item_size(values.dtype()), [&]<std::size_t Size>() {
        const std::byte* element = values.data();
        for (std::uint8_t& flag : flags) {
            flag = is_nonzero<Size>(element, mask) ? 1 : 0;
            element += Size;
        }
    });
    return positions_of_set(flags);
}

Entries without_zeros(const Entries& entries) {
    return has_zero(entries.values) ? take(entries, nonzero_positions(entries.values)) : entries;
}

Entries within(const Entries& entries, const Region& region) {
    const Index count = entries.count();
    std::vector<std::uint8_t> flags(static_cast<std::size_t>(count), 1);
    std::uint8_t* inside = flags.data();
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
        const Range range = region[axis];
        const Index* column = entries.axis(axis);
        if (range.step == 1) {
            const auto extent = static_cast<std::uint64_t>(range.count);
            for (Index i = 0; i < count; ++i) {
                inside[i] &= static_cast<std::uint64_t>(column[i] - range.start) < extent ? 1U : 0U;
            }
        } else {
            for (Index i = 0; i < count; ++i) inside[i] &= range.contains(column[i]) ? 1U : 0U;
        }
    }
    if (std::find(flags.begin(), flags.end(), 0) == flags.end()) return entries;
    return take(entries, positions_of_set(flags));
}

Entries with_axes(const Entries& entries, const Axes& axes) {
    Entries chosen = with_new_coordinates(entries.values, axes.size());
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        std::copy_n(entries.axis(axes[axis]), entries.count(), chosen.mutable_axis(axis));
    }
    return chosen;
}

Entries relative_to(const Region& region, const Entries& entries) {
    const Index count = entries.count();
    Entries moved = with_new_coordinates(entries.values, region.size());
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
        const Range range = region[axis];
        const Index* from = entries.axis(axis);
        Index* to = moved.mutable_axis(axis);
        for (Index i = 0; i < count; ++i) to[i] = from[i] - range.start;
        if (range.step == 1) continue;
        for (Index i = 0; i < count; ++i) to[i] /= range.step;
    }
    return moved;
}

Entries placed_in(const Region& region, const Entries& entries) {
    const Index count = entries.count();
    Entries moved = with_new_coordinates(entries.values, region.size());
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
        const Range range = region[axis];
        const Index* from = entries.axis(axis);
        Index* to = moved.mutable_axis(axis);
        for (Index i = 0; i < count; ++i) to[i] = range.at(from[i]);
    }
    return moved;
}

Entries spread(const Entries& rows, const Region& trailing, const Array& values) {
    const std::size_t leading = rank_of(rows);
    const Index count = values.size();
    Entries all = with_new_coordinates(values.reshaped({count}), leading + trailing.size());
    if (count == 0) return all;
    Index run = count / rows.count();
    for (std::size_t axis = 0; axis < leading; ++axis) {
        const Index* from = rows.axis(axis);
        Index* to = all.mutable_axis(axis);
        for (Index i = 0, n = rows.count(); i < n; ++i) to = std::fill_n(to, run, from[i]);
    }
    for (std::size_t axis = 0; axis < trailing.size(); ++axis) {
        const Range range = trailing[axis];
        run /= range.count;
        Index* to = all.mutable_axis(leading + axis);
        for (const Index* end = to + count; to != end;) {
            for (Index i = 0; i < range.count; ++i) to = std::fill_n(to, run, range.at(i));
        }
    }
    return all;
}

Entries grid_entries(const Region& region, const Array& values) {
    return spread(Entries::allocate(values.dtype(), 0, 1), region, values);
}

Array apply_kernel(Kernel kernel, const std::vector<Array>& operands, DType dtype) {
    std::vector<const void*> pointers;
    pointers.reserve(operands.size());
    for (const Array& operand : operands) pointers.push_back(operand.data());
    Array out = Array::allocate(dtype, operands[0].shape());
    kernel(pointers.data(), out.mutable_data(), static_cast<std::size_t>(out.size()));
    return out;
}

Array cast_values(const Array& values, DType dtype) {
    if (values.dtype() == dtype) return values;
    return apply_kernel(cast_kernel(values.dtype(), dtype), {values}, dtype);
}

}  // namespace eindb::sparse
