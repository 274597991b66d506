#include <algorithm>

#include "core/inspect/moments.h"
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/inspect/moments_simd.cpp"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;

HWY_INLINE hn::Vec<Doubles> load_doubles(const double* values) {
    return hn::LoadU(Doubles(), values);
}

HWY_INLINE hn::Vec<Doubles> load_doubles(const float* values) {
    return hn::PromoteTo(Doubles(), hn::LoadU(hn::Rebind<float, Doubles>(), values));
}

template <class T>
ShiftedSums sum_about_first(const T* values, std::size_t count) {
    const Doubles wide;
    const hn::ScalableTag<T> narrow;
    const hn::RebindToSigned<decltype(narrow)> counter;
    const std::size_t lanes = hn::Lanes(wide);
    const auto shift = hn::Set(wide, values[0]);
    auto low = hn::Set(narrow, values[0]);
    auto high = low;
    auto zeros = hn::Zero(counter);
    // Two sets of sums hide the latency of the additions.
    auto sum_0 = hn::Zero(wide);
    auto sum_1 = sum_0;
    auto squares_0 = sum_0;
    auto squares_1 = sum_0;

    std::size_t i = 0;
    for (; i + 2 * lanes <= count; i += 2 * lanes) {
        for (std::size_t j = 0; j + hn::Lanes(narrow) <= 2 * lanes; j += hn::Lanes(narrow)) {
            const auto x = hn::LoadU(narrow, values + i + j);
            low = hn::Min(low, x);
            high = hn::Max(high, x);
            zeros = hn::Sub(
                zeros, hn::BitCast(counter, hn::VecFromMask(narrow, hn::Eq(x, hn::Zero(narrow)))));
        }
        const auto first = hn::Sub(load_doubles(values + i), shift);
        const auto second = hn::Sub(load_doubles(values + i + lanes), shift);
        sum_0 = hn::Add(sum_0, first);
        sum_1 = hn::Add(sum_1, second);
        squares_0 = hn::MulAdd(first, first, squares_0);
        squares_1 = hn::MulAdd(second, second, squares_1);
    }

    ShiftedSums sums{hn::GetLane(hn::SumOfLanes(wide, hn::Add(sum_0, sum_1))),
                     hn::GetLane(hn::SumOfLanes(wide, hn::Add(squares_0, squares_1))),
                     hn::GetLane(hn::MinOfLanes(narrow, low)),
                     hn::GetLane(hn::MaxOfLanes(narrow, high)),
                     static_cast<std::size_t>(hn::GetLane(hn::SumOfLanes(counter, zeros)))};
    for (; i < count; ++i) {
        const double value = values[i];
        const double offset = value - values[0];
        sums.sum += offset;
        sums.squares += offset * offset;
        sums.min = std::min(sums.min, value);
        sums.max = std::max(sums.max, value);
        sums.zeros += value == 0 ? 1 : 0;
    }
    return sums;
}

}  // namespace

ShiftedSums sum_floats(const float* values, std::size_t count) {
    return sum_about_first(values, count);
}
ShiftedSums sum_doubles(const double* values, std::size_t count) {
    return sum_about_first(values, count);
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(sum_floats);
HWY_EXPORT(sum_doubles);

ShiftedSums shifted_sums(const float* values, std::size_t count) {
    return HWY_DYNAMIC_DISPATCH(sum_floats)(values, count);
}

ShiftedSums shifted_sums(const double* values, std::size_t count) {
    return HWY_DYNAMIC_DISPATCH(sum_doubles)(values, count);
}

}  // namespace eindb
#endif
