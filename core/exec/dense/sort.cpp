#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "core/base/parallel.h"
#include "core/exec/dense/batched.h"
#include "core/kernels/order_key.h"
#include "core/kernels/sort_keys.h"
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

using eindb::partition_keys;

/// Such keys fill too much of a vector to gain from one.
Index partition_keys(hwy::uint128_t* keys, Index count, hwy::uint128_t pivot) {
    Index below = 0;
    for (Index i = 0; i < count; ++i) {
        const hwy::uint128_t key = std::exchange(keys[i], hwy::uint128_t{keys[below]});
        keys[below] = key;
        below += Index{key < pivot};
    }
    return below;
}

template <class Key>
Index partition_together(Key* keys, Index count, Key pivot, Index threads) {
    if (threads == 1 || count < least_shared()) return partition_keys(keys, count, pivot);
    const Index half = count / 2;
    std::array<Index, 2> below{};
    parallel_for(2, [&](Index i) {
        below[i] =
            partition_together(keys + i * half, half + i * (count % 2), pivot, (threads + i) / 2);
    });
    const Index misplaced = std::min(half - below[0], below[1]);
    Key* early = keys + below[0];
    Key* late = keys + half + below[1] - misplaced;
    for_parts(misplaced, [=](Index begin, Index end) {
        std::swap_ranges(early + begin, early + end, late + begin);
    });
    return below[0] + below[1];
}

template <class Key>
void sort_alone(Key* keys, Index count) {
    // Below this, setting up the vectorised sort costs more than it saves.
    constexpr Index short_row = 32;
    // Without vectors, Highway aborts on 128-bit keys.
    if (count < short_row || !has_vectors()) return std::sort(keys, keys + count);
    thread_local const hwy::Sorter sorter;
    sorter(keys, static_cast<std::size_t>(count), hwy::SortAscending());
}

/// A key with about `share` of the others below it.
template <class Key>
Key pivot_at(const Key* keys, Index count, double share) {
    std::array<Key, 1024> sample;
    const Index size = std::min(static_cast<Index>(std::sqrt(count)), std::ssize(sample));
    for (Index i = 0; i < size; ++i) sample[i] = keys[(2 * i + 1) * count / (2 * size)];
    sort_alone(sample.data(), size);
    return sample[static_cast<Index>(share * size)];
}

/// Each thread gets the keys between two pivots.
template <class Key>
void sort_keys(Key* keys, Index count, Index threads) {
    if (threads == 1 || count < least_shared()) return sort_alone(keys, count);
    const Index first_threads = threads / 2;
    const Key pivot = pivot_at(keys, count, static_cast<double>(first_threads) / threads);
    const Index below = partition_together(keys, count, pivot, threads);
    parallel_for(2, [&](Index i) {
        sort_keys(keys + i * below, i == 0 ? below : count - below, (threads + i) / 2);
    });
}

/// Quickselect: of the keys from `begin` to `end`, puts in place those that a sort would put at the
/// ascending positions `wanted`. After `cuts` more cuts it sorts, which bounds its worst case.
template <class Key>
void select_keys(Key* keys, Index begin, Index end, std::span<const Index> wanted, Index threads,
                 int cuts = 24) {
    if (wanted.empty()) return;
    const Index count = end - begin;
    if (count <= 128 || cuts == 0) return sort_keys(keys + begin, count, threads);

    // A cut a little nearer the middle leaves the position in the smaller part.
    const double share = static_cast<double>(wanted[wanted.size() / 2] - begin) / count;
    const double margin = std::max(0.5 / std::sqrt(std::sqrt(count)), 0.02);
    const Key pivot = pivot_at(keys + begin, count, share + (share < 0.5 ? margin : -margin));
    Index cut = begin + partition_together(keys + begin, count, pivot, threads);
    const bool is_least = cut == begin;
    if (is_least) {
        if (pivot == std::numeric_limits<Key>::max()) return;
        cut += partition_together(keys + begin, count, Key{pivot + 1}, threads);
    }
    const auto later = std::ranges::lower_bound(wanted, cut);
    if (!is_least) select_keys(keys, begin, cut, {wanted.begin(), later}, threads, cuts - 1);
    select_keys(keys, cut, end, {later, wanted.end()}, threads, cuts - 1);
}

/// Sorts a row, or only the `wanted` positions of it if there are any.
template <class T>
void sort_in_place(DType dtype, T* values, Index count, std::span<const Index> wanted,
                   Index threads) {
    using Key = OrderKey<T>;
    auto* keys = reinterpret_cast<Key*>(values);
    std::atomic<bool> has_minus_zero = false;
    for_parts(count, [&](Index begin, Index end) {
        if (to_order_keys(dtype, values + begin, end - begin)) has_minus_zero = true;
    });
    // The two zeros are equal, so a stable sort leaves their signs in the order that they have now.
    std::vector<bool> zero_signs;
    Index negatives = 0;
    const Key minus_zero = order_key(T{0}) - 1;
    for (const Key key : std::span(keys, has_minus_zero ? count : 0)) {
        negatives += Index{key < minus_zero};
        if (key - minus_zero <= 1) zero_signs.push_back(key == minus_zero);
    }

    wanted.empty() ? sort_keys(keys, count, threads) : select_keys(keys, 0, count, wanted, threads);

    for_parts(count,
              [=](Index begin, Index end) { from_order_keys(dtype, keys + begin, end - begin); });
    T* zero = values + negatives;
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
        const Array positions = operands.size() > 1 ? read_items(*operands[1], items)
                                                    : Array::allocate(DType::int64, {1, 0});
        const Index each = positions.shape()[1];
        visit_keyed_dtype(out.dtype(), [&]<class T>() {
            for (Index item = 0; item < items.count; ++item) {
                const std::span wanted(positions.mutable_data<Index>() + item * each, each);
                std::ranges::sort(wanted);
                sort_in_place(out.dtype(), out.mutable_data<T>() + item * length, length, wanted,
                              threads_for_row(*operands[0]));
            }
        });
    };
    return {length / 2, compute};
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

ItemWork scatter_rows(Index length) {
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        for (Index item = 0; item < items.count; ++item) {
            Index* row = out.mutable_data<Index>() + item * length;
            for_parts(length, [&](Index begin, Index end) {
                const Region part{{items.at(item), 1}, {begin, end - begin}};
                const Array values = operands[0]->read(part).contiguous();
                const Array places = operands[1]->read(part).contiguous();
                for (Index i = 0; i < end - begin; ++i)
                    row[places.data<Index>()[i]] = values.data<Index>()[i];
            });
        }
    };
    return {0, compute};
}

}  // namespace eindb::dense
