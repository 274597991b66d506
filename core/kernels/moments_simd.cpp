#include <algorithm>
#include <cmath>

#include "core/kernels/moments.h"
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/moments_simd.cpp"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
// Wider vectors would round differently, and these sums are stored.
using Doubles = hn::CappedTag<double, 4>;

HWY_INLINE hn::Vec<Doubles> load_doubles(const double* values) {
    return hn::LoadU(Doubles(), values);
}

HWY_INLINE hn::Vec<Doubles> load_doubles(const float* values) {
    return hn::PromoteTo(Doubles(), hn::LoadU(hn::Rebind<float, Doubles>(), values));
}

template <class T>
ShiftedSums sum_about(const T* values, std::size_t count, double centre) {
    const Doubles wide;
    const hn::CappedTag<T, 32 / sizeof(T)> narrow;
    const hn::RebindToSigned<decltype(narrow)> counter;
    const std::size_t lanes = hn::Lanes(wide);
    const auto shift = hn::Set(wide, centre);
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
        const double offset = value - centre;
        sums.sum += offset;
        sums.squares += offset * offset;
        sums.min = std::min(sums.min, value);
        sums.max = std::max(sums.max, value);
        sums.zeros += value == 0 ? 1 : 0;
    }
    return sums;
}

/// Plain loops, in which the compiler finds the widest instructions for each sum.
template <class T>
ShiftedSums sum_bytes_about(const T* values, std::size_t count, double centre) {
    const auto shift = static_cast<std::int16_t>(centre);
    std::int32_t sum = 0;
    std::int32_t squares = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const auto offset = static_cast<std::int16_t>(values[i] - shift);
        sum += offset;
        squares += offset * offset;
    }
    T low = values[0];
    T high = low;
    std::uint16_t zeros = 0;
    for (std::size_t i = 0; i < count; ++i) {
        low = std::min(low, values[i]);
        high = std::max(high, values[i]);
        zeros += values[i] == 0 ? 1 : 0;
    }
    return {static_cast<double>(sum), static_cast<double>(squares), static_cast<double>(low),
            static_cast<double>(high), zeros};
}

template <class T>
FiniteCounts compress_finite(const T* values, std::size_t count, T* finite) {
    const hn::ScalableTag<T> tag;
    FiniteCounts counts;
    std::size_t i = 0;
    for (; i + hn::Lanes(tag) <= count; i += hn::Lanes(tag)) {
        const auto x = hn::LoadU(tag, values + i);
        counts.nan += hn::CountTrue(tag, hn::IsNaN(x));
        counts.finite += hn::CompressStore(x, hn::IsFinite(x), tag, finite + counts.finite);
    }
    for (; i < count; ++i) {
        counts.nan += std::isnan(values[i]) ? 1 : 0;
        if (std::isfinite(values[i])) finite[counts.finite++] = values[i];
    }
    return counts;
}

}  // namespace

ShiftedSums sum_floats(const float* values, std::size_t count, double centre) {
    return sum_about(values, count, centre);
}
ShiftedSums sum_doubles(const double* values, std::size_t count, double centre) {
    return sum_about(values, count, centre);
}
ShiftedSums sum_unsigned_bytes(const std::uint8_t* values, std::size_t count, double centre) {
    return sum_bytes_about(values, count, centre);
}
ShiftedSums sum_signed_bytes(const std::int8_t* values, std::size_t count, double centre) {
    return sum_bytes_about(values, count, centre);
}
FiniteCounts finite_floats(const float* values, std::size_t count, float* finite) {
    return compress_finite(values, count, finite);
}
FiniteCounts finite_doubles(const double* values, std::size_t count, double* finite) {
    return compress_finite(values, count, finite);
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(sum_floats);
HWY_EXPORT(sum_doubles);
HWY_EXPORT(sum_unsigned_bytes);
HWY_EXPORT(sum_signed_bytes);
HWY_EXPORT(finite_floats);
HWY_EXPORT(finite_doubles);

ShiftedSums shifted_sums(const float* values, std::size_t count, double centre) {
    return HWY_DYNAMIC_DISPATCH(sum_floats)(values, count, centre);
}

ShiftedSums shifted_sums(const double* values, std::size_t count, double centre) {
    return HWY_DYNAMIC_DISPATCH(sum_doubles)(values, count, centre);
}

ShiftedSums shifted_sums(const std::uint8_t* values, std::size_t count, double centre) {
    return HWY_DYNAMIC_DISPATCH(sum_unsigned_bytes)(values, count, centre);
}

ShiftedSums shifted_sums(const std::int8_t* values, std::size_t count, double centre) {
    return HWY_DYNAMIC_DISPATCH(sum_signed_bytes)(values, count, centre);
}

FiniteCounts keep_finite(const float* values, std::size_t count, float* finite) {
    return HWY_DYNAMIC_DISPATCH(finite_floats)(values, count, finite);
}

FiniteCounts keep_finite(const double* values, std::size_t count, double* finite) {
    return HWY_DYNAMIC_DISPATCH(finite_doubles)(values, count, finite);
}

}  // namespace eindb
#endif
