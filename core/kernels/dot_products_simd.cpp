#include <algorithm>
#include <array>

#include "core/kernels/dot_products.h"

#define EINDB_EXTRA_TARGETS HWY_AVX3
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/dot_products_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The sums for so many rows of each operand stay in registers.
constexpr Index tile_height = HWY_TARGET == HWY_AVX2 ? 3 : 4;
constexpr Index tile_width = 4;

/// Where `count` rows from `first` begin. Past the end, the last is repeated.
template <class T, Index count>
std::array<const T*, count> row_starts(const Matrix& matrix, Index first) {
    std::array<const T*, count> starts;
    for (Index i = 0; i < count; ++i) {
        starts[i] = reinterpret_cast<const T*>(matrix.data) +
                    std::min(first + i, matrix.rows - 1) * matrix.row_stride;
    }
    return starts;
}

/// The products of a tile, by rows. Meanwhile it fetches the row `later` from memory.
template <class T>
HWY_INLINE std::array<T, tile_height * tile_width> tile_of(
    const std::array<const T*, tile_height>& left, const std::array<const T*, tile_width>& right,
    Index length, const T* later) {
    const hn::ScalableTag<T> tag;
    constexpr Index lanes = hn::MaxLanes(tag);
    constexpr Index size = tile_height * tile_width;
    hn::Vec<decltype(tag)> sums[size];
    const auto for_each = [](auto action) HWY_ATTR {
#pragma GCC unroll 16
        for (Index i = 0; i < size; ++i) action(i, i / tile_width, i % tile_width);
    };

    // The first vector takes what whole ones would leave over.
    const Index head = (length - 1) % lanes + 1;
    const auto in_head = hn::FirstN(tag, head);
    for_each([&](Index i, Index row, Index column) HWY_ATTR {
        sums[i] = hn::IfThenElseZero(
            in_head, hn::Mul(hn::LoadU(tag, left[row]), hn::LoadU(tag, right[column])));
    });
    for (Index k = head; k < length; k += lanes) {
        __builtin_prefetch(later + k, 0, 2);
        for_each([&](Index i, Index row, Index column) HWY_ATTR {
            sums[i] = hn::MulAdd(hn::LoadU(tag, left[row] + k), hn::LoadU(tag, right[column] + k),
                                 sums[i]);
        });
    }
    std::array<T, size> totals;
    for_each([&](Index i, Index /*row*/, Index /*column*/)
                 HWY_ATTR { totals[i] = hn::GetLane(hn::SumOfLanes(tag, sums[i])); });
    return totals;
}

template <class T>
HWY_FLATTEN void multiply(const Matrix& many, const Matrix& few, const Matrix& out,
                          bool overwrite) {
    auto* results = reinterpret_cast<T*>(const_cast<std::byte*>(out.data));
    for (Index top = 0; top < many.rows; top += tile_height) {
        const auto rows = row_starts<T, tile_height>(many, top);
        const auto next_rows = row_starts<T, tile_height>(many, top + tile_height);
        for (Index first = 0; first < few.rows; first += tile_width) {
            const auto totals =
                tile_of<T>(rows, row_starts<T, tile_width>(few, first), many.columns,
                           next_rows[first / tile_width % tile_height]);
            for (Index i = 0; i < std::min(tile_height, many.rows - top); ++i) {
                for (Index j = 0; j < std::min(tile_width, few.rows - first); ++j) {
                    T& result =
                        results[(top + i) * out.row_stride + (first + j) * out.column_stride];
                    result = (overwrite ? 0 : result) + totals[i * tile_width + j];
                }
            }
        }
    }
}

}  // namespace

void dot_products_here(DType dtype, const Matrix& many, const Matrix& few, const Matrix& out,
                       bool overwrite) {
    (dtype == DType::float32 ? multiply<float> : multiply<double>)(many, few, out, overwrite);
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(dot_products_here);

void dot_products(DType dtype, const Matrix& many, const Matrix& few, const Matrix& out,
                  bool overwrite) {
    HWY_DYNAMIC_DISPATCH(dot_products_here)(dtype, many, few, out, overwrite);
}

}  // namespace eindb
#endif
