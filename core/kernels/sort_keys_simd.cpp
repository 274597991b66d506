#include <algorithm>
#include <array>
#include <bit>

#include "core/kernels/order_key.h"
#include "core/kernels/sort_keys.h"
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/sort_keys_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
bool to_keys_of(OrderKey<T>* keys, Index count) {
    OrderKey<T> found = 0;
    for (Index i = 0; i < count; ++i) {
        const OrderKey<T> is_minus_zero = std::is_floating_point_v<T> && keys[i] == key_sign_bit<T>;
        keys[i] = order_key(std::bit_cast<T>(keys[i])) - is_minus_zero;
        found |= is_minus_zero;
    }
    return found != 0;
}

template <class T>
void from_keys_of(OrderKey<T>* keys, Index count) {
    for (Index i = 0; i < count; ++i) keys[i] = std::bit_cast<OrderKey<T>>(keyed_value<T>(keys[i]));
}

/// For each mask, the lanes that it has and then the others. Highway's `Compress` would copy such a
/// table to the stack at every call.
template <class Key, std::size_t lanes>
constexpr auto partitioning_orders() {
    std::array<std::array<Key, lanes>, std::size_t{1} << lanes> orders{};
    for (std::size_t mask = 0; mask < orders.size(); ++mask) {
        std::size_t front = 0;
        std::size_t back = lanes;
        for (std::size_t lane = 0; lane < lanes; ++lane)
            orders[mask][(mask >> lane) % 2 == 1 ? front++ : --back] = lane;
    }
    return orders;
}

/// Setting a run aside at each end leaves gaps, into which whole vectors can be written. Reading
/// from the end with the smaller gap keeps both wide enough.
template <class Key>
Index partition_in_place(Key* keys, Index count, Key pivot) {
    const hn::ScalableTag<Key> tag;
    constexpr Index lanes = hn::MaxLanes(tag);
    constexpr Index run = 4 * lanes;
    static constexpr auto orders = partitioning_orders<Key, lanes>();

    std::array<Key, 3 * run> aside;
    Key* aside_end = aside.data();
    Key* low = keys;
    Key* high = keys + count;
    Key* unread = low;
    Key* unread_end = high;
    if (count >= 3 * run) {
        aside_end = std::copy_n(unread, run, aside_end);
        aside_end = std::copy_n(unread_end - run, run, aside_end);
        unread += run;
        unread_end -= run;
        const auto place = [&](auto some) HWY_ATTR {
            std::array<std::uint8_t, 8> mask;
            hn::StoreMaskBits(tag, hn::Lt(some, hn::Set(tag, pivot)), mask.data());
            const auto parted =
                hn::TableLookupLanes(some, hn::SetTableIndices(tag, orders[mask[0]].data()));
            const Index below = std::popcount(mask[0]);
            hn::StoreU(parted, tag, low);
            hn::StoreU(parted, tag, high - lanes);
            low += below;
            high -= lanes - below;
        };
        while (unread_end - unread >= run) {
            const bool from_front = unread - low <= high - unread_end;
            const Key* next = from_front ? unread : unread_end - run;
            unread += from_front ? run : 0;
            unread_end -= from_front ? 0 : run;
            const auto a = hn::LoadU(tag, next);
            const auto b = hn::LoadU(tag, next + lanes);
            const auto c = hn::LoadU(tag, next + 2 * lanes);
            const auto d = hn::LoadU(tag, next + 3 * lanes);
            place(a);
            place(b);
            place(c);
            place(d);
        }
    }
    aside_end = std::copy(unread, unread_end, aside_end);
    for (const Key* key = aside.data(); key != aside_end; ++key) {
        *low = high[-1] = *key;
        low += Index{*key < pivot};
        high -= Index{*key >= pivot};
    }
    return low - keys;
}

}  // namespace

bool to_keys_here(DType dtype, void* elements, Index count) {
    bool has_minus_zero = false;
    visit_keyed_dtype(dtype, [&]<class T>() {
        has_minus_zero = to_keys_of<T>(static_cast<OrderKey<T>*>(elements), count);
    });
    return has_minus_zero;
}

void from_keys_here(DType dtype, void* keys, Index count) {
    visit_keyed_dtype(dtype,
                      [&]<class T>() { from_keys_of<T>(static_cast<OrderKey<T>*>(keys), count); });
}

Index partition_narrow(std::uint32_t* keys, Index count, std::uint32_t pivot) {
    return partition_in_place(keys, count, pivot);
}

Index partition_wide(std::uint64_t* keys, Index count, std::uint64_t pivot) {
    return partition_in_place(keys, count, pivot);
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(to_keys_here);
HWY_EXPORT(from_keys_here);
HWY_EXPORT(partition_narrow);
HWY_EXPORT(partition_wide);

bool to_order_keys(DType dtype, void* elements, Index count) {
    return HWY_DYNAMIC_DISPATCH(to_keys_here)(dtype, elements, count);
}

void from_order_keys(DType dtype, void* keys, Index count) {
    HWY_DYNAMIC_DISPATCH(from_keys_here)(dtype, keys, count);
}

Index partition_keys(std::uint32_t* keys, Index count, std::uint32_t pivot) {
    return HWY_DYNAMIC_DISPATCH(partition_narrow)(keys, count, pivot);
}

Index partition_keys(std::uint64_t* keys, Index count, std::uint64_t pivot) {
    return HWY_DYNAMIC_DISPATCH(partition_wide)(keys, count, pivot);
}

}  // namespace eindb
#endif
