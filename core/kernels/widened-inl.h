// Functions of float32 that are computed in float64. With digits to spare, a plain series is closer
// than SLEEF's careful arithmetic in float32, and quicker. They need a fused multiply-add. Highway
// includes this once for each instruction set.
#if defined(EINDB_WIDENED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_WIDENED_INL_H
#undef EINDB_WIDENED_INL_H
#else
#define EINDB_WIDENED_INL_H
#endif

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/kernels/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE::widened {

/// The terms of the polynomial `c` that are `parity` (0 even, 1 odd), at `x`.
template <std::size_t parity, std::size_t size>
HWY_INLINE double terms(const std::array<double, size>& c, double x) {
    static_assert(size % 2 == 0);
    double sum = c[size - 2 + parity];
#pragma GCC unroll 16
    for (std::size_t k = size - 2; k > 0; k -= 2) sum = std::fma(sum, x * x, c[k - 2 + parity]);
    return parity == 1 ? sum * x : sum;
}

/// Padé's approximation has e^2x = P(x) / P(-x), so tanh is the odd part of P over its even part.
struct Tanh {
    /// From here on the result rounds to 1. Up to here, this degree errs by under 0.01 ULP.
    static constexpr float saturation = 9.2F;
    static constexpr int degree = 15;
    static constexpr auto pade = [] {
        std::array<double, degree + 1> c{1};
        for (int k = 0; k < degree; ++k)
            c[k + 1] = c[k] * 2 * (degree - k) / ((2 * degree - k) * (k + 1));
        return c;
    }();

    HWY_INLINE float operator()(float argument) const {
        const double x = std::abs(argument) > saturation ? saturation : std::abs(argument);
        return std::copysign(static_cast<float>(terms<1>(pade, x) / terms<0>(pade, x)), argument);
    }
};

/// Takes away the nearest multiple of π, and sums Taylor's series for the sine of the rest.
template <bool is_cosine>
struct Wave {
    /// Up to here, two doubles have enough digits of π.
    static constexpr float reach = 0x1p40F;
    static constexpr double rest_of_pi = 1.2246467991473532e-16;
    /// Up to π/2, this degree errs by under 0.02 ULP.
    static constexpr int degree = 13;
    static constexpr auto taylor = [] {
        std::array<double, degree + 1> c{0, 1};
        for (int k = 3; k <= degree; k += 2) c[k] = -c[k - 2] / (k * (k - 1));
        return c;
    }();

    HWY_INLINE float operator()(float argument) const {
        // Adding this rounds to a whole number, and leaves its parity in the last bit.
        constexpr double rounder = 0x1.8p52;
        constexpr double inverse = std::numbers::inv_pi;
        const double x = argument;
        const double rounded =
            is_cosine ? std::fma(x, inverse, 0.5) + rounder : std::fma(x, inverse, rounder);
        const double multiple = is_cosine ? rounded - rounder - 0.5 : rounded - rounder;
        const double rest =
            std::fma(multiple, -rest_of_pi, std::fma(multiple, -std::numbers::pi, x));
        const std::uint64_t sign = std::bit_cast<std::uint64_t>(rounded) << 63U;
        const auto sine = std::bit_cast<std::uint64_t>(terms<1>(taylor, rest));
        return static_cast<float>(std::bit_cast<double>(sine ^ sign));
    }

    static void run(const void* const* operands, void* results, std::size_t count) {
        const auto* x = static_cast<const float*>(operands[0]);
        auto* out = static_cast<float*>(results);
        apply_to_each<Wave>(out, count, x);
        unsigned any_too_far = 0;
        for (std::size_t i = 0; i < count; ++i) any_too_far |= std::abs(x[i]) > reach ? 1U : 0U;
        if (any_too_far == 0) return;
        for (std::size_t i = 0; i < count; ++i) {
            if (std::abs(x[i]) > reach) out[i] = is_cosine ? std::cos(x[i]) : std::sin(x[i]);
        }
    }
};

inline constexpr Kernel tanh = loop_over<Tanh, float>();
inline constexpr Kernel sin = &Wave<false>::run;
inline constexpr Kernel cos = &Wave<true>::run;

}  // namespace eindb::HWY_NAMESPACE::widened
HWY_AFTER_NAMESPACE();

#endif
