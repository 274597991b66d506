#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

#include "core/base/parallel.h"
#include "core/exec/dense/batched.h"
#include "core/kernels/order_key.h"
#include "core/kernels/vectors.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

/// Below this, work on a row is not worth sharing between threads.
Index least_shared() { return 2 * box_elements(DType::int64); }

/// Calls `work(begin, end)` for parts of a row, in parallel if it is long.
template <class Work>
void for_parts(Index count, const Work& work) {
    const Index part = least_shared();
    if (count <= part) return work(0, count);
    parallel_for(ceil_div(count, part),
                 [&](Index i) { work(i * part, std::min(count, (i + 1) * part)); });
}

/// Moves the keys that are below `pivot` to the front, and says how many there are.
template <class Key>
Index partition_keys(Key* keys, Index count, Key pivot, Index threads) {
    if (threads == 1) {
        Index below = 0;
        for (Index i = 0; i < count; ++i) {
            const Key key = std::exchange(keys[i], Key{keys[below]});
            keys[below] = key;
            below += Index{key < pivot};
        }
        return below;
    }
    const Index half = count / 2;
    std::array<Index, 2> below{};
    parallel_for(2, [&](Index i) {
        below[i] =
            partition_keys(keys + i * half, half + i * (count % 2), pivot, (threads + i) / 2);
    });
    const Index misplaced = std::min(half - below[0], below[1]);
    std::swap_ranges(keys + below[0], keys + below[0] + misplaced,
                     keys + half + below[1] - misplaced);
    return below[0] + below[1];
}

/// Each thread gets the keys between two pivots.
template <class Key>
void sort_keys(Key* keys, Index count, Index threads) {
    // Below this, setting up the vectorised sort costs more than it saves.
    constexpr Index short_row = 32;
    // Without vectors, Highway aborts on 128-bit keys.
    if (count < short_row || !has_vectors()) return std::sort(keys, keys + count);
    if (threads == 1 || count < least_shared()) {
        thread_local const hwy::Sorter sorter;
        return sorter(keys, static_cast<std::size_t>(count), hwy::SortAscending());
    }
    std::vector<Key> sample(1023);
    for (Index i = 0; i < std::ssize(sample); ++i) sample[i] = keys[i * count / std::ssize(sample)];
    sort_keys(sample.data(), std::ssize(sample), 1);
    const Key pivot = sample[sample.size() * (threads / 2) / threads];
    const Index below = partition_keys(keys, count, pivot, threads);
    parallel_for(2, [&](Index i) {
        sort_keys(keys + i * below, i == 0 ? below : count - below, (threads + i) / 2);
    });
}

template <class T>
void sort_in_place(T* values, Index count, Index threads) {
    using Key = OrderKey<T>;
    auto* keys = reinterpret_cast<Key*>(values);
    // Equal keys mean equal values, but for the zeros: note their signs to keep the sort stable.
    std::vector<bool> zero_signs;
    if constexpr (std::is_floating_point_v<T>) {
        std::atomic<bool> has_minus_zero = false;
        for_parts(count, [&](Index begin, Index end) {
            const auto is_minus_zero = [](T value) {
                return std::bit_cast<Key>(value) == key_sign_bit<T>;
            };
            if (std::any_of(values + begin, values + end, is_minus_zero)) has_minus_zero = true;
        });
        for (const T value : std::span(values, has_minus_zero ? count : 0)) {
            if (value == 0) zero_signs.push_back(std::signbit(value));
        }
    }
    for_parts(count, [=](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Key key = order_key(values[i]);
            std::memcpy(values + i, &key, sizeof key);
        }
    });
    sort_keys(keys, count, threads);

    T* zero = values + (std::lower_bound(keys, keys + count, order_key(T{0})) - keys);
    for_parts(count, [=](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const T value = keyed_value<T>(keys[i]);
            std::memcpy(keys + i, &value, sizeof value);
        }
    });
    for (const bool is_minus : zero_signs) *zero++ = is_minus ? -T{0} : T{0};
}

/// Sorts keys with their positions in the low bits, which makes the order stable.
template <class T>
void order_positions(const T* values, Index count, Index* positions, Index threads) {
    constexpr std::uint64_t low_half = 0xffffffff;
    if (sizeof(T) == 4 && static_cast<std::uint64_t>(count) <= low_half) {
        auto* packed = reinterpret_cast<std::uint64_t*>(positions);
        for (Index i = 0; i < count; ++i) {
            packed[i] = std::uint64_t{order_key(values[i])} << 32U | static_cast<std::uint64_t>(i);
        }
        sort_keys(packed, count, threads);
        for (Index i = 0; i < count; ++i) packed[i] &= low_half;
        return;
    }
    std::vector<hwy::uint128_t> pairs(count);
    for (Index i = 0; i < count; ++i) {
        pairs[i].hi = order_key(values[i]);
        pairs[i].lo = static_cast<std::uint64_t>(i);
    }
    sort_keys(pairs.data(), count, threads);
    for (Index i = 0; i < count; ++i) positions[i] = static_cast<Index>(pairs[i].lo);
}

void order_complex_positions(const double* parts, Index count, Index* positions) {
    const auto key = [parts](Index i) {
        return std::pair(complex_order_key(parts[2 * i], parts[2 * i + 1]), i);
    };
    std::iota(positions, positions + count, 0);
    std::sort(positions, positions + count, [&](Index a, Index b) { return key(a) < key(b); });
}

/// Where there are rows enough for every thread, each has its own.
Index threads_for_row(const DenseTensor& rows) { return ceil_div(thread_count(), rows.shape()[0]); }

}  // namespace

ItemWork sort_rows(Index length) {
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        read_parallel(*operands[0], item_region(operands[0]->shape(), items), out);
        visit_keyed_dtype(out.dtype(), [&]<class T>() {
            for (Index item = 0; item < items.count; ++item) {
                sort_in_place(out.mutable_data<T>() + item * length, length,
                              threads_for_row(*operands[0]));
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
                order_positions(values.data<T>() + first, length, positions,
                                threads_for_row(*operands[0]));
            });
        }
    };
    return {checked_multiply(length, packs ? size : size + 16), compute};
}

}  // namespace eindb::dense
