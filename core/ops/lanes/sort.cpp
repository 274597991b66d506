#include <fmt/core.h>
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <span>

#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/lanes/fold.h"
#include "core/ops/lanes/lane_node.h"
#include "core/ops/lanes/order.h"
#include "core/ops/lanes/order_key.h"
#include "core/ops/view.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

template <class Key>
void sort_keys(Key* keys, Index count) {
    // Below this, setting up the vectorised sort costs more than it saves.
    constexpr Index short_lane = 32;
    if (count < short_lane) return std::sort(keys, keys + count);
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

class ArgsortLanes final : public LaneNode {
public:
    explicit ArgsortLanes(const Expr& lanes) : LaneNode({DType::int64, lanes.shape()}, {lanes}) {}

    std::string describe() const override {
        return fmt::format("argsort of lanes of {}", type().shape[1]);
    }

private:
    Index working_bytes() const override {
        const Index length = type().shape[1];
        const auto item = static_cast<Index>(item_size(inputs()[0].dtype()));
        const bool packs = item == 4 && length >> 32U == 0;
        return checked_multiply(length, packs ? item : item + 16);
    }

    void compute(const std::vector<DensePtr>& operands, const Range& lanes,
                 const Array& out) const override {
        const Array values = read_lanes(*operands[0], lanes);
        const Index length = type().shape[1];
        for (Index first = 0; first < lanes.count * length; first += length) {
            Index* positions = out.mutable_data<Index>() + first;
            if (is_complex(values.dtype())) {
                order_complex_positions(values.data<double>() + 2 * first, length, positions);
                continue;
            }
            visit_keyed_dtype(values.dtype(), [&]<class T>() {
                order_positions(values.data<T>() + first, length, positions);
            });
        }
    }
};

class SortLanes final : public LaneNode {
public:
    explicit SortLanes(const Expr& lanes) : LaneNode(lanes.type(), {lanes}) {}

    std::string describe() const override {
        return fmt::format("sort of lanes of {}", type().shape[1]);
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        const Expr ranks = argsort(argsort(inputs()[0], 1), 1);
        return take_along_axis(grad, ranks, 1);
    }

private:
    Index working_bytes() const override { return type().shape[1] / 4; }

    void compute(const std::vector<DensePtr>& operands, const Range& lanes,
                 const Array& out) const override {
        read_parallel(*operands[0], lane_region(type().shape, lanes), out);
        const Index length = type().shape[1];
        visit_keyed_dtype(out.dtype(), [&]<class T>() {
            for (Index lane = 0; lane < lanes.count; ++lane) {
                sort_in_place(out.mutable_data<T>() + lane * length, length);
            }
        });
    }
};

Expr dense_lanes(const Expr& x, std::size_t axis, DType dtype) {
    return cast(to_lanes(with_layout(x, Layout::dense), axis), dtype);
}

}  // namespace

Expr sort(const Expr& x, std::size_t axis) {
    if (is_complex(x.dtype())) {
        return take_along_axis(with_layout(x, Layout::dense), argsort(x, axis), axis);
    }
    const Expr sorted = make_node<SortLanes>(dense_lanes(x, axis, keyed_dtype(x.dtype())));
    return cast(from_lanes(sorted, x.shape(), axis), x.dtype());
}

Expr argsort(const Expr& x, std::size_t axis) {
    const DType working = is_complex(x.dtype()) ? DType::complex128 : keyed_dtype(x.dtype());
    return from_lanes(make_node<ArgsortLanes>(dense_lanes(x, axis, working)), x.shape(), axis);
}

}  // namespace eindb
