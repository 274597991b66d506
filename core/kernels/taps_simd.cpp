#include <cstdint>

#include "core/kernels/taps.h"
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/taps_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
void add_one_by_one(const Taps& taps, const T* values, T* sums, Index count) {
    const auto* weights = static_cast<const T*>(taps.weights);
    for (Index i = 0; i < count; ++i) {
        T sum = sums[i];
        for (Index tap = 0; tap < taps.count; ++tap)
            sum += weights[tap] * values[taps.offsets[tap] + i];
        sums[i] = sum;
    }
}

/// Four vectors of sums stay in registers while all the taps pass.
void add_by_vectors(const Taps& taps, const double* values, double* sums, Index count) {
    const hn::ScalableTag<double> tag;
    const auto lanes = static_cast<Index>(hn::Lanes(tag));
    for (; count >= 4 * lanes; count -= 4 * lanes, values += 4 * lanes, sums += 4 * lanes) {
        auto a = hn::LoadU(tag, sums);
        auto b = hn::LoadU(tag, sums + lanes);
        auto c = hn::LoadU(tag, sums + 2 * lanes);
        auto d = hn::LoadU(tag, sums + 3 * lanes);
        for (Index tap = 0; tap < taps.count; ++tap) {
            const auto weight = hn::Set(tag, static_cast<const double*>(taps.weights)[tap]);
            const double* in = values + taps.offsets[tap];
            a = hn::Add(a, hn::Mul(weight, hn::LoadU(tag, in)));
            b = hn::Add(b, hn::Mul(weight, hn::LoadU(tag, in + lanes)));
            c = hn::Add(c, hn::Mul(weight, hn::LoadU(tag, in + 2 * lanes)));
            d = hn::Add(d, hn::Mul(weight, hn::LoadU(tag, in + 3 * lanes)));
        }
        hn::StoreU(a, tag, sums);
        hn::StoreU(b, tag, sums + lanes);
        hn::StoreU(c, tag, sums + 2 * lanes);
        hn::StoreU(d, tag, sums + 3 * lanes);
    }
    add_one_by_one(taps, values, sums, count);
}

}  // namespace

void add_taps_here(DType dtype, const Taps& taps, const void* values, void* sums, Index count) {
    if (is_float(dtype)) {
        add_by_vectors(taps, static_cast<const double*>(values), static_cast<double*>(sums), count);
    } else {
        add_one_by_one(taps, static_cast<const std::uint64_t*>(values),
                       static_cast<std::uint64_t*>(sums), count);
    }
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(add_taps_here);

void add_taps(DType dtype, const Taps& taps, const void* values, void* sums, Index count) {
    HWY_DYNAMIC_DISPATCH(add_taps_here)(dtype, taps, values, sums, count);
}

}  // namespace eindb
#endif
