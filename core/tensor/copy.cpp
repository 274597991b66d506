#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <utility>

#include "core/base/error.h"
#include "core/tensor/array.h"

namespace eindb {
namespace {

/// One loop of a copy, with its strides in bytes.
struct CopyAxis {
    Index count = 1;
    Index from = 0;
    Index to = 0;
};

/// The loops of a copy, innermost first in the destination's order, with neighbours merged.
struct CopyLoops {
    std::array<CopyAxis, max_rank + 2> axes;
    std::size_t rank = 0;

    CopyLoops(const Array& from, const Array& to) {
        std::size_t found = 0;
        for (std::size_t axis = from.rank(); axis-- > 0;) {
            if (from.shape()[axis] == 1) continue;
            axes[found++] = {from.shape()[axis], from.strides()[axis], to.strides()[axis]};
        }
        // A wide string is copied in pieces, along one more axis.
        constexpr Index piece = max_item_size;
        const Index pieces = static_cast<Index>(item_size(from.dtype())) / piece;
        if (pieces > 1) axes[found++] = {pieces, piece, piece};
        std::sort(axes.begin(), axes.begin() + found, [](const CopyAxis& a, const CopyAxis& b) {
            return std::abs(a.to) < std::abs(b.to);
        });
        for (std::size_t i = 0; i < found; ++i) append(axes[i]);
        while (rank < 2) axes[rank++] = {};

        // The innermost two loops should between them walk both sides' neighbours.
        const auto distance = [](const CopyAxis& axis) { return std::abs(axis.from); };
        for (std::size_t i = 2; i < rank; ++i) {
            const Index nearest = std::min(distance(axes[0]), distance(axes[1]));
            if (axes[i].from != 0 && distance(axes[i]) < nearest) std::swap(axes[1], axes[i]);
        }
    }

    void append(CopyAxis axis) {
        if (rank > 0) {
            CopyAxis& inner = axes[rank - 1];
            if (axis.from == inner.from * inner.count && axis.to == inner.to * inner.count) {
                inner.count *= axis.count;
                return;
            }
        }
        axes[rank++] = axis;
    }
};

template <Index Size>
void copy_strided(const std::byte* from, std::byte* to, CopyAxis inner, CopyAxis outer) {
    for (Index row = 0; row < outer.count; ++row, from += outer.from, to += outer.to) {
#pragma GCC unroll 4
        for (Index i = 0; i < inner.count; ++i) {
            std::memcpy(to + i * inner.to, from + i * inner.from, Size);
        }
    }
}

/// Transposes as many elements each way as fill the 16 bytes that every processor can shuffle.
template <class Element, std::size_t... lane>
void turn_square(const std::byte* from, Index from_stride, std::byte* to, Index to_stride,
                 std::index_sequence<lane...> /*lanes*/) {
    using Row [[gnu::vector_size(16)]] = Element;
    constexpr std::size_t side = sizeof...(lane);
    Row rows[side];
    (std::memcpy(&rows[lane], from + Index{lane} * from_stride, sizeof(Row)), ...);
    // Each round interleaves the upper half of the rows with the lower.
#pragma GCC unroll 4
    for (std::size_t done = 1; done < side; done *= 2) {
        const Row before[]{rows[lane]...};
#pragma GCC unroll 8
        for (std::size_t i = 0; i < side / 2; ++i) {
            const Row upper = before[i];
            const Row lower = before[i + side / 2];
            rows[2 * i] = __builtin_shufflevector(upper, lower, (lane / 2 + lane % 2 * side)...);
            rows[2 * i + 1] =
                __builtin_shufflevector(upper, lower, ((lane + side) / 2 + lane % 2 * side)...);
        }
    }
    (std::memcpy(to + Index{lane} * to_stride, &rows[lane], sizeof(Row)), ...);
}

/// One patch of `copy_transposed`.
template <Index Size>
void copy_patch(const std::byte* from, std::byte* to, CopyAxis inner, CopyAxis outer) {
    if constexpr (Size <= 8) {
        using Element = std::tuple_element_t<
            std::countr_zero(std::size_t{Size}),
            std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;
        constexpr Index side = 16 / Size;
        if (inner.to == Size && outer.from == Size && inner.count % side == 0 &&
            outer.count % side == 0) {
            for (Index row = 0; row < outer.count; row += side) {
                for (Index i = 0; i < inner.count; i += side) {
                    turn_square<Element>(from + row * Size + i * inner.from, inner.from,
                                         to + row * outer.to + i * Size, outer.to,
                                         std::make_index_sequence<side>{});
                }
            }
            return;
        }
    }
    copy_strided<Size>(from, to, inner, outer);
}

/// Small patches keep the lines of both sides in the first-level cache.
template <Index Size>
void copy_transposed(const std::byte* from, std::byte* to, CopyAxis inner, CopyAxis outer) {
    constexpr Index side = 16;
    for (Index row = 0; row < outer.count; row += side) {
        for (Index i = 0; i < inner.count; i += side) {
            copy_patch<Size>(from + row * outer.from + i * inner.from,
                             to + row * outer.to + i * inner.to,
                             {std::min(side, inner.count - i), inner.from, inner.to},
                             {std::min(side, outer.count - row), outer.from, outer.to});
        }
    }
}

template <Index Size>
void fill_run(const std::byte* element, std::byte* to, Index count) {
    constexpr Index lanes = 64 / Size;
    std::array<std::byte, 64> line{};
    for (Index i = 0; i < lanes; ++i) std::memcpy(&line[i * Size], element, Size);
    for (; count >= lanes; count -= lanes, to += 64) std::memcpy(to, line.data(), 64);
    std::memcpy(to, line.data(), count * Size);
}

template <Index Size>
void copy_plane(const std::byte* from, std::byte* to, CopyAxis inner, CopyAxis outer) {
    const bool long_runs = inner.to == Size && inner.count * Size >= 32;
    if (long_runs && inner.from == Size) {
        for (Index row = 0; row < outer.count; ++row) {
            std::memcpy(to + row * outer.to, from + row * outer.from, inner.count * Size);
        }
    } else if (long_runs && inner.from == 0) {
        for (Index row = 0; row < outer.count; ++row) {
            fill_run<Size>(from + row * outer.from, to + row * outer.to, inner.count);
        }
    } else if (outer.from != 0 && std::abs(outer.from) < std::abs(inner.from)) {
        copy_transposed<Size>(from, to, inner, outer);
    } else {
        copy_strided<Size>(from, to, inner, outer);
    }
}

auto plane_copier(std::size_t item) {
    switch (item) {
        case 1: return copy_plane<1>;
        case 2: return copy_plane<2>;
        case 4: return copy_plane<4>;
        case 8: return copy_plane<8>;
        default: return copy_plane<16>;
    }
}

}  // namespace

void copy_elements(const Array& from, const Array& to) {
    ensure(from.dtype() == to.dtype() && from.shape() == to.shape(), "a copy keeps its type");
    if (from.size() == 0) return;

    const CopyLoops loops(from, to);
    const auto copy = plane_copier(item_size(from.dtype()));
    std::array<Index, max_rank + 2> position{};
    Index from_offset = 0;
    Index to_offset = 0;
    for (std::size_t axis = 0; axis < loops.rank;) {
        copy(from.data() + from_offset, to.mutable_data() + to_offset, loops.axes[0],
             loops.axes[1]);
        for (axis = 2; axis < loops.rank; ++axis) {
            const CopyAxis& loop = loops.axes[axis];
            const Index steps = ++position[axis] < loop.count ? 1 : 1 - loop.count;
            from_offset += steps * loop.from;
            to_offset += steps * loop.to;
            if (steps == 1) break;
            position[axis] = 0;
        }
    }
}

}  // namespace eindb
