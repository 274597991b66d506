#include "core/kernels/reduce/reducer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/base/error.h"
#include "core/kernels/reduce/reductions-inl.h"

namespace eindb {
namespace {

/// Columns shorter than this are copied side by side, so that they fill vectors.
constexpr Index short_column = 48;

const std::byte* element_at(const Reducer& reducer, const void* first, Index offset) {
    return static_cast<const std::byte*>(first) + offset * reducer.item_size;
}

/// Cuts `all`, which may have any size, into blocks.
void add_columns(const Reducer& reducer, const DenseRows& all, std::byte* states) {
    const Index depth = reducer.max_groups * all.group();
    for (Index row = 0; row < all.rows; row += depth) {
        for (Index column = 0; column < all.width; column += DenseRows::max_width) {
            const DenseRows block{element_at(reducer, all.data, row * all.stride + column),
                                  std::min(depth, all.rows - row),
                                  all.stride,
                                  std::min(DenseRows::max_width, all.width - column),
                                  all.position + row * all.position_step,
                                  all.position_step};
            reducer.absorb(block, states + column * reducer.state_size);
        }
    }
}

template <Index item>
void turn_columns(const std::byte* columns, const Plane& plane, Index width, std::byte* rows) {
    const Index column_bytes = plane.width_stride * item;
    for (Index row = 0, depth = plane.depth; row < depth; ++row) {
        const std::byte* from = columns + row * item;
        std::byte* to = rows + row * width * item;
#pragma GCC unroll 4
        for (Index i = 0; i < width; ++i) std::memcpy(to + i * item, from + i * column_bytes, item);
    }
}

void add_short_columns(const Reducer& reducer, const Plane& plane, std::byte* states) {
    static constexpr std::array turners{turn_columns<1>, turn_columns<2>, turn_columns<4>,
                                        turn_columns<8>, turn_columns<16>};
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
    DenseRows rows{plane.data,  plane.depth,    plane.depth_stride,
                   plane.width, plane.position, plane.position_step};
    if (plane.width_stride == 1) {
        add_columns(*this, rows, states);
    } else if (plane.depth < short_column) {
        add_short_columns(*this, plane, states);
    } else {
        rows.width = 1;
        for (Index column = 0; column < plane.width; ++column) {
            rows.data = element_at(*this, plane.data, column * plane.width_stride);
            add_columns(*this, rows, states + column * state_size);
        }
    }
}

const Reducer& find_reducer(std::string_view name, DType dtype) {
    // Complex arithmetic gains little from wider vectors, so it is compiled only once.
    using HWY_NAMESPACE::reducer_of;
    const Reducer* reducer = nullptr;
    if (dtype == DType::complex64) {
        reducer = reducer_of<Complex64>(name);
    } else if (dtype == DType::complex128) {
        reducer = reducer_of<Complex128>(name);
    } else {
        reducer = real_reducer(name, dtype);
    }
    ensure(reducer != nullptr, "the reduction has kernels for its dtype");
    return *reducer;
}

}  // namespace eindb
