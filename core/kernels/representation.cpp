// Functions of how a float is represented: its sign, exponent and neighbours.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/kernels/loops-inl.h"

namespace eindb {
namespace {

/// The next value of the type `Half` after `x`, which is one, in the direction of `goal`.
template <class Half>
float next_half(float x, float goal) {
    if (std::isnan(x) || std::isnan(goal)) return x + goal;
    if (x == goal) return goal;
    Half next(x == 0 ? std::copysign(0.0F, goal) : x);
    next.bits += x == 0 || (x < goal) == (x > 0) ? 1 : -1;
    return static_cast<float>(next);
}

/// As in NumPy, that of a negative half is measured upward, and that of a wider float outward.
template <class Half>
float half_spacing(float x) {
    if (std::isinf(x)) return std::numeric_limits<float>::quiet_NaN();
    return next_half<Half>(x, std::numeric_limits<float>::infinity()) - x;
}

constexpr auto float_spacing = []<class T>(T x) {
    constexpr T far = std::numeric_limits<T>::infinity();
    return std::nextafter(x, x < 0 ? -far : far) - x;
};

/// How a float's bits hold its exponent. Normal numbers need no call of the C library.
template <class T>
struct FloatBits {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    static constexpr int shift = std::numeric_limits<T>::digits - 1;
    static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;

    static T power_of_two(int exponent) {
        return std::bit_cast<T>(static_cast<Bits>(exponent + bias) << shift);
    }
    static int exponent_of(T normal) {
        return static_cast<int>(std::bit_cast<Bits>(std::abs(normal)) >> shift) - bias;
    }
};

/// The exponent comes as a float, which is exact wherever the result is neither 0 nor infinite.
constexpr auto scaled_by_two = []<class T>(T x, T exponent) {
    if (std::abs(exponent) < FloatBits<T>::bias)
        return x * FloatBits<T>::power_of_two(static_cast<int>(exponent));
    return std::ldexp(x, static_cast<int>(std::clamp<T>(exponent, -1e4, 1e4)));
};

constexpr auto fraction_of = [](auto x) {
    int exponent = 0;
    return std::frexp(x, &exponent);
};

constexpr auto exponent_of = []<class T>(T x) {
    if (std::isnormal(x)) return static_cast<T>(FloatBits<T>::exponent_of(x) + 1);
    return static_cast<T>(std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0);
};

}  // namespace

KernelTable representation_kernels() {
    using HWY_NAMESPACE::floats, HWY_NAMESPACE::row;
    static constexpr std::array table{
        row<floats>("signbit", [](auto x) { return std::signbit(x); }),
        row<floats>("copysign", [](auto x, auto y) { return std::copysign(x, y); }),
        row<floats>("nextafter", [](auto x, auto y) { return std::nextafter(x, y); }),
        row<floats>("float16 nextafter", [](float x, float y) { return next_half<Float16>(x, y); }),
        row<floats>("bfloat16 nextafter",
                    [](float x, float y) { return next_half<BFloat16>(x, y); }),
        row<floats>("spacing", float_spacing),
        row<floats>("float16 spacing", [](float x) { return half_spacing<Float16>(x); }),
        row<floats>("bfloat16 spacing", [](float x) { return half_spacing<BFloat16>(x); }),
        row<floats>("ldexp", scaled_by_two),
        row<floats>("mantissa", fraction_of),
        row<floats>("exponent", exponent_of),
    };
    return table;
}

}  // namespace eindb
