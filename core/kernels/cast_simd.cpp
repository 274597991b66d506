// The casts that promotion makes often. Each gives just what `cast_element` does.

#include <bit>

#include "core/kernels/cast.h"
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/cast_simd.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {
namespace {

template <class To>
struct CastsTo {
    template <class From>
    HWY_INLINE To operator()(From x) const {
        return cast_element<To>(x);
    }
    template <class From>
    static constexpr Kernel of() {
        using Out = std::conditional_t<std::is_same_v<To, bool>, std::uint8_t, To>;
        return &Loop<CastsTo, Out, From>::run;
    }
};

struct WidenBFloat16 {
    HWY_INLINE std::uint32_t operator()(std::uint16_t bits) const {
        return std::uint32_t{bits} << 16U;
    }
};

struct RoundToBFloat16 {
    HWY_INLINE std::uint32_t operator()(std::uint32_t bits) const {
        const std::uint32_t upper = bits >> 16U;
        // Rounding could carry a NaN's payload into an infinity.
        const bool is_nan = (bits & 0x7fff'ffffU) > 0x7f80'0000U;
        return is_nan ? upper | 0x40U : (bits + 0x7fffU + (upper & 1U)) >> 16U;
    }
};

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
// Highway's emulation of float16 truncates, and knows no infinities.
constexpr Kernel widen_float16 = nullptr;
constexpr Kernel round_to_float16 = nullptr;
#else
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> float_tag;
constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> half_tag;

void widen_float16(const void* const* operands, void* results, std::size_t count) {
    const auto* in = static_cast<const Float16*>(operands[0]);
    auto* out = static_cast<float*>(results);
    std::size_t i = 0;
    for (; i + hn::Lanes(float_tag) <= count; i += hn::Lanes(float_tag)) {
        const auto halves = hn::LoadU(half_tag, reinterpret_cast<const hwy::float16_t*>(in + i));
        hn::StoreU(hn::PromoteTo(float_tag, halves), float_tag, out + i);
    }
    for (; i < count; ++i) out[i] = static_cast<float>(in[i]);
}

void round_to_float16(const void* const* operands, void* results, std::size_t count) {
    const auto* in = static_cast<const float*>(operands[0]);
    auto* out = static_cast<Float16*>(results);
    std::size_t i = 0;
    for (; i + hn::Lanes(float_tag) <= count; i += hn::Lanes(float_tag)) {
        const auto halves = hn::DemoteTo(half_tag, hn::LoadU(float_tag, in + i));
        hn::StoreU(halves, half_tag, reinterpret_cast<hwy::float16_t*>(out + i));
    }
    for (; i < count; ++i) out[i] = Float16(in[i]);
}
#endif

template <unsigned kinds, class To>
Kernel cast_from(DType from) {
    static constexpr KernelRow casts = make_row<kinds, CastsTo<To>>("cast");
    return casts.kernels[static_cast<std::size_t>(from)];
}

}  // namespace

Kernel choose_cast(DType from, DType to) {
    if (from == DType::float16 && to == DType::float32) return widen_float16;
    if (from == DType::float32 && to == DType::float16) return round_to_float16;
    if (from == DType::bfloat16 && to == DType::float32) {
        return &Loop<WidenBFloat16, std::uint32_t, std::uint16_t>::run;
    }
    if (from == DType::float32 && to == DType::bfloat16) {
        return &Loop<RoundToBFloat16, std::uint16_t, std::uint32_t>::run;
    }
    switch (to) {
        case DType::boolean: return cast_from < wrapping_integers | floats, bool > (from);
        case DType::uint8: return cast_from < bools | floats, std::uint8_t > (from);
        case DType::int32: return cast_from < bools | integers, std::int32_t > (from);
        case DType::int64: return cast_from < bools | integers, std::int64_t > (from);
        case DType::float32: return cast_from<ordered, float>(from);
        case DType::float64: return cast_from<ordered, double>(from);
        default: return nullptr;
    }
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(choose_cast);

Kernel vectorised_cast(DType from, DType to) { return HWY_DYNAMIC_DISPATCH(choose_cast)(from, to); }

}  // namespace eindb
#endif
