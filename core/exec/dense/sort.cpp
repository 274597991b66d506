#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>

#include "core/exec/dense/batched.h"
#include "core/kernels/order_key.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

template <class Key>
void sort_keys(Key* keys, Index count) {
    // Below this, setting up the vectorised sort costs more than it saves.
    constexpr Index short_row = 32;
    if (count < short_row) return std::sort(keys, keys + count);
    thread_local const hwy::Sorter sorter;
    sorter(keys, static_cast<std::size_t>(count), hwy::SortAscending());
}

template <class T>
void sort_in_place(T* values, Index count) {
    // Equal keys mean equal values, but for the zeros: note their signs to keep the sort stable.
    std::vector<bool> zero_signs;
    for (T& value : std::span(values, count)) {
        if constexpr (std::is_floating_point_v<T>) {
            if (value == 0) zero_signs.push_back(std::signbit(value));
        }
        const OrderKey<T> key = order_key(value);
        std::memcpy(&value, &key, sizeof key);
    }
    auto* keys = reinterpret_cast<OrderKey<T>*>(values);
    sort_keys(keys, count);

    auto sign = zero_signs.begin();
    for (OrderKey<T>& key : std::span(keys, count)) {
        T value = keyed_value<T>(key);
        if constexpr (std::is_floating_point_v<T>) {
            if (value == 0 && *sign++) value = -value;
        }
        std::memcpy(&key, &value, sizeof value);
    }
}

/// Sorts keys with their positions in the low bits, which makes the order stable.
template <class T>
void order_positions(const T* values, Index count, Index* positions) {
    constexpr std::uint64_t low_half = 0xffffffff;
    if (sizeof(T) == 4 && static_cast<std::uint64_t>(count) <= low_half) {
        auto* packed = reinterpret_cast<std::uint64_t*>(positions);
        for (Index i = 0; i < count; ++i) {
            packed[i] = std::uint64_t{order_key(values[i])} << 32U | static_cast<std::uint64_t>(i);
        }
        sort_keys(packed, count);
        for (Index i = 0; i < count; ++i) packed[i] &= low_half;
        return;
    }
    std::vector<hwy::uint128_t> pairs(count);
    for (Index i = 0; i < count; ++i) {
        pairs[i].hi = order_key(values[i]);
        pairs[i].lo = static_cast<std::uint64_t>(i);
    }
    sort_keys(pairs.data(), count);
    for (Index i = 0; i < count; ++i) positions[i] = static_cast<Index>(pairs[i].lo);
}

/// NumPy's order: by where the NaNs are, then by real part, then by imaginary part.
void order_complex_positions(const double* parts, Index count, Index* positions) {
    const auto key = [parts](Index i) {
        const double real = parts[2 * i];
        const double imag = parts[2 * i + 1];
        const std::uint64_t nans = (std::isnan(real) ? 2 : 0) + (std::isnan(imag) ? 1 : 0);
        return std::array{nans, order_key(real), order_key(imag), static_cast<std::uint64_t>(i)};
    };
    std::iota(positions, positions + count, 0);
    std::sort(positions, positions + count, [&](Index a, Index b) { return key(a) < key(b); });
}

}  // namespace

ItemWork sort_rows(Index length) {
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        read_parallel(*operands[0], item_region(operands[0]->shape(), items), out);
        visit_keyed_dtype(out.dtype(), [&]<class T>() {
            for (Index item = 0; item < items.count; ++item) {
                sort_in_place(out.mutable_data<T>() + item * length, length);
            }
        });
    };
    return {length / 4, compute};
}

ItemWork argsort_rows(DType dtype, Index length) {
    const auto size = static_cast<Index>(item_size(dtype));
    const bool packs = size == 4 && length >> 32U == 0;
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        const Array values = read_items(*operands[0], items);
        for (Index first = 0; first < items.count * length; first += length) {
            Index* positions = out.mutable_data<Index>() + first;
            if (is_complex(values.dtype())) {
                order_complex_positions(values.data<double>() + 2 * first, length, positions);
                continue;
            }
            visit_keyed_dtype(values.dtype(), [&]<class T>() {
                order_positions(values.data<T>() + first, length, positions);
            });
        }
    };
    return {checked_multiply(length, packs ? size : size + 16), compute};
}

}  // namespace eindb::dense
