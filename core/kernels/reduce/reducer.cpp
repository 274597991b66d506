#include "core/kernels/reduce/reducer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/base/error.h"
#include "core/kernels/reduce/reductions-inl.h"

namespace eindb {
namespace {

/// Lanes shorter than this are turned into columns, which fill vectors where they would not.
constexpr Index short_lane = 48;

const std::byte* element_at(const Reducer& reducer, const void* first, Index offset) {
    return static_cast<const std::byte*>(first) + offset * reducer.item_size;
}

/// Cuts `all`, which may have any size, into blocks.
void add_columns(const Reducer& reducer, const RowBlock& all, std::byte* states) {
    const Index depth = reducer.max_groups * all.group();
    for (Index row = 0; row < all.rows; row += depth) {
        for (Index column = 0; column < all.width; column += RowBlock::max_width) {
            const RowBlock block{element_at(reducer, all.data, row * all.stride + column),
                                 std::min(depth, all.rows - row),
                                 all.stride,
                                 std::min(RowBlock::max_width, all.width - column),
                                 all.position + row * all.position_step,
                                 all.position_step};
            reducer.absorb(block, states + column * reducer.state_size);
        }
    }
}

template <Index item>
void turn_lanes(const std::byte* lanes, const Plane& plane, Index width, std::byte* rows) {
    const Index lane_bytes = plane.width_stride * item;
    for (Index row = 0, depth = plane.depth; row < depth; ++row) {
        const std::byte* from = lanes + row * item;
        std::byte* to = rows + row * width * item;
#pragma GCC unroll 4
        for (Index i = 0; i < width; ++i) std::memcpy(to + i * item, from + i * lane_bytes, item);
    }
}

void add_short_lanes(const Reducer& reducer, const Plane& plane, std::byte* states) {
    static constexpr std::array turners{turn_lanes<1>, turn_lanes<2>, turn_lanes<4>, turn_lanes<8>,
                                        turn_lanes<16>};
    const auto turn = turners[std::countr_zero(static_cast<std::size_t>(reducer.item_size))];
    alignas(64) std::array<std::byte, 12288> rows;
    const Index most = std::ssize(rows) / (plane.depth * reducer.item_size);
    for (Index first = 0; first < plane.width; first += most) {
        const Index width = std::min(most, plane.width - first);
        turn(element_at(reducer, plane.data, first * plane.width_stride), plane, width,
             rows.data());
        add_columns(reducer,
                    {rows.data(), plane.depth, width, width, plane.position, plane.position_step},
                    states + first * reducer.state_size);
    }
}

}  // namespace

void Reducer::add(const Plane& plane, std::byte* states) const {
    RowBlock columns{plane.data,  plane.depth,    plane.depth_stride,
                     plane.width, plane.position, plane.position_step};
    if (plane.width_stride == 1) {
        add_columns(*this, columns, states);
    } else if (plane.depth < short_lane) {
        add_short_lanes(*this, plane, states);
    } else {
        columns.width = 1;
        for (Index lane = 0; lane < plane.width; ++lane) {
            columns.data = element_at(*this, plane.data, lane * plane.width_stride);
            add_columns(*this, columns, states + lane * state_size);
        }
    }
}

const Reducer& find_reducer(Statistic statistic, DType dtype) {
    // Complex arithmetic gains little from wider vectors, so it is compiled only once.
    using HWY_NAMESPACE::reducer_of;
    const Reducer* reducer = nullptr;
    if (dtype == DType::complex64) {
        reducer = reducer_of<Complex64>(statistic);
    } else if (dtype == DType::complex128) {
        reducer = reducer_of<Complex128>(statistic);
    } else {
        reducer = real_reducer(statistic, dtype);
    }
    ensure(reducer != nullptr, "the reduction has kernels for its dtype");
    return *reducer;
}

}  // namespace eindb
