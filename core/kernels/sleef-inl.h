// The C library's math functions on Highway vectors, to within 1 ULP. Highway includes this once
// for each instruction set.
#if defined(EINDB_SLEEF_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_SLEEF_INL_H
#undef EINDB_SLEEF_INL_H
#else
#define EINDB_SLEEF_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cmath>

// sleef.h hides the prototypes that the whole file is not compiled for, so they are declared here.
// The "finz" forms give a lane the same result whatever its neighbours hold.
#undef EINDB_SLEEF_FLOAT
#undef EINDB_SLEEF_DOUBLE
#undef EINDB_SLEEF_BYTES
#if HWY_COMPILER_CLANG && (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2)
// Unless the whole file is compiled for AVX, clang silently passes wider vectors on the stack,
// where SLEEF does not look for them.
#define EINDB_SLEEF_FLOAT(name) Sleef_finz_##name##f4_u10avx2128
#define EINDB_SLEEF_DOUBLE(name) Sleef_finz_##name##d2_u10avx2128
#define EINDB_SLEEF_BYTES 16
#elif HWY_TARGET == HWY_AVX3
#define EINDB_SLEEF_FLOAT(name) Sleef_finz_##name##f16_u10avx512f
#define EINDB_SLEEF_DOUBLE(name) Sleef_finz_##name##d8_u10avx512f
#elif HWY_TARGET == HWY_AVX2
#define EINDB_SLEEF_FLOAT(name) Sleef_finz_##name##f8_u10avx2
#define EINDB_SLEEF_DOUBLE(name) Sleef_finz_##name##d4_u10avx2
#elif HWY_TARGET == HWY_NEON
#define EINDB_SLEEF_FLOAT(name) Sleef_finz_##name##f4_u10advsimd
#define EINDB_SLEEF_DOUBLE(name) Sleef_finz_##name##d2_u10advsimd
#endif
#ifndef EINDB_SLEEF_BYTES
#define EINDB_SLEEF_BYTES 64
#endif

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE::sleef {

namespace hn = hwy::HWY_NAMESPACE;

/// The vectors that the functions here take.
template <class T>
using Tag = hn::CappedTag<T, EINDB_SLEEF_BYTES / sizeof(T)>;
using Floats = hn::Vec<Tag<float>>;
using Doubles = hn::Vec<Tag<double>>;

template <class V>
using Lane = hn::TFromV<V>;

template <class V>
HWY_INLINE std::array<Lane<V>, hn::MaxLanes(hn::DFromV<V>{})> lanes_of(V vector) {
    std::array<Lane<V>, hn::MaxLanes(hn::DFromV<V>{})> lanes;
    hn::StoreU(vector, hn::DFromV<V>{}, lanes.data());
    return lanes;
}

/// Applies a function of numbers to one lane after another.
template <class Function, class V, class... More>
HWY_INLINE V by_lane(Function function, V first, More... more) {
    auto lanes = lanes_of(first);
    for (std::size_t i = 0; i < lanes.size(); ++i) {
        lanes[i] = function(lanes[i], lanes_of(more)[i]...);
    }
    return hn::LoadU(hn::DFromV<V>{}, lanes.data());
}

#undef EINDB_VECTOR_FUNCTION
#ifdef EINDB_SLEEF_FLOAT
using RawFloats = decltype(Floats::raw);
using RawDoubles = decltype(Doubles::raw);

#define EINDB_VECTOR_FUNCTION(name, arity)                             \
    extern "C" RawFloats EINDB_SLEEF_FLOAT(name)(arity(RawFloats));    \
    extern "C" RawDoubles EINDB_SLEEF_DOUBLE(name)(arity(RawDoubles)); \
    template <class... More>                                           \
    HWY_INLINE Floats name(Floats x, More... more) {                   \
        return Floats{EINDB_SLEEF_FLOAT(name)(x.raw, more.raw...)};    \
    }                                                                  \
    template <class... More>                                           \
    HWY_INLINE Doubles name(Doubles x, More... more) {                 \
        return Doubles{EINDB_SLEEF_DOUBLE(name)(x.raw, more.raw...)};  \
    }
#else
#define EINDB_VECTOR_FUNCTION(name, arity)                                           \
    template <class V, class... More>                                                \
    HWY_INLINE V name(V x, More... more) {                                           \
        return by_lane([](auto... lane) { return std::name(lane...); }, x, more...); \
    }
#endif

#define EINDB_UNARY(Type) Type
#define EINDB_BINARY(Type) Type, Type

EINDB_VECTOR_FUNCTION(exp, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(expm1, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(log, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(log1p, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(log2, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(log10, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(sin, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(cos, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(tan, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(asin, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(acos, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(atan, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(sinh, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(cosh, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(tanh, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(asinh, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(acosh, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(atanh, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(cbrt, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(erf, EINDB_UNARY)
EINDB_VECTOR_FUNCTION(atan2, EINDB_BINARY)
EINDB_VECTOR_FUNCTION(pow, EINDB_BINARY)

}  // namespace eindb::HWY_NAMESPACE::sleef
HWY_AFTER_NAMESPACE();

#endif
