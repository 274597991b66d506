// The functions on complex dtypes that take one element at a time. Infinite and NaN operands give
// what NumPy does.

#include "core/kernels/complex.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "core/kernels/loops-inl.h"

namespace eindb {
namespace {

/// Whether the sum of its parts may overflow.
template <class T>
bool is_near_overflow(std::complex<T> z) {
    return std::max(std::abs(z.real()), std::abs(z.imag())) > std::numeric_limits<T>::max() / 2;
}

/// Smith's method: scaling by the divisor's larger part avoids a needless overflow.
template <class T>
std::complex<T> smith_quotient(std::complex<T> a, std::complex<T> b) {
    if (b == T{0}) return {a.real() / T{0}, a.imag() / T{0}};
    if (std::abs(b.real()) >= std::abs(b.imag())) {
        const T ratio = b.imag() / b.real();
        const T scale = 1 / (b.real() + b.imag() * ratio);
        return {(a.real() + a.imag() * ratio) * scale, (a.imag() - a.real() * ratio) * scale};
    }
    const T ratio = b.real() / b.imag();
    const T scale = 1 / (b.imag() + b.real() * ratio);
    return {(a.real() * ratio + a.imag()) * scale, (a.imag() * ratio - a.real()) * scale};
}

template <class T>
std::complex<T> complex_quotient(std::complex<T> a, std::complex<T> b) {
    if (is_near_overflow(b)) return smith_quotient(a * T{0.25}, b * T{0.25});
    return is_near_overflow(a) ? smith_quotient(a * T{0.5}, b) * T{2} : smith_quotient(a, b);
}

template <class T>
std::complex<T> complex_reciprocal(std::complex<T> z) {
    if (is_near_overflow(z)) return complex_quotient<T>(1, z);
    if (std::abs(z.imag()) <= std::abs(z.real())) {
        const T ratio = z.imag() / z.real();
        const T divisor = z.real() + z.imag() * ratio;
        return {1 / divisor, -ratio / divisor};
    }
    const T ratio = z.real() / z.imag();
    const T divisor = z.real() * ratio + z.imag();
    return {ratio / divisor, -1 / divisor};
}

/// `base` times itself, by squaring. `exponent` is at least 1.
template <class T>
std::complex<T> repeated_product(std::complex<T> base, int exponent) {
    if (exponent == 1) return base;
    const std::complex<T> even = repeated_product(plain_product(base, base), exponent / 2);
    return exponent % 2 == 0 ? even : plain_product(base, even);
}

template <class T>
std::complex<T> complex_power(std::complex<T> base, std::complex<T> exponent) {
    constexpr T nan = std::numeric_limits<T>::quiet_NaN();
    if (exponent == T{0}) return 1;
    if (base == T{0}) return exponent.real() > 0 ? std::complex<T>{} : std::complex<T>{nan, nan};
    // Small whole powers are multiplied out, so that 1j ** 2 is exactly -1.
    const T whole = std::trunc(exponent.real());
    if (exponent != whole || std::abs(whole) >= 100) return std::pow(base, exponent);
    const std::complex<T> power = repeated_product(base, static_cast<int>(std::abs(whole)));
    if (whole > 0) return power;
    if (std::isfinite(power.real()) && std::isfinite(power.imag()))
        return complex_quotient<T>(1, power);
    return repeated_product(complex_reciprocal(base), static_cast<int>(-whole));
}

template <class T>
std::complex<T> complex_sign(std::complex<T> z) {
    constexpr T nan = std::numeric_limits<T>::quiet_NaN();
    if (std::isinf(z.real()) && std::isinf(z.imag())) return {nan, nan};
    if (std::isinf(z.real())) return {std::copysign(T{1}, z.real()), 0};
    if (std::isinf(z.imag())) return {0, std::copysign(T{1}, z.imag())};
    if (z == T{0}) return {};
    const T length = std::abs(z);
    if (std::isnormal(length)) return z / length;
    const std::complex<T> scaled = z / std::max(std::abs(z.real()), std::abs(z.imag()));
    return scaled / std::abs(scaled);
}

template <class T>
std::complex<T> complex_expm1(std::complex<T> z) {
    // The exponential of the real part may overflow before that of the whole does.
    // Zeros, infinities and NaN are exact that way too.
    if (z.real() > 64 || z == T{0} || !std::isfinite(z.real())) return std::exp(z) - T{1};
    const T half_sine = std::sin(z.imag() / 2);
    return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
            std::exp(z.real()) * std::sin(z.imag())};
}

template <class T>
std::complex<T> complex_log1p(std::complex<T> z) {
    if (!(std::norm(z) < T{0x1p-6})) return std::log(z + T{1});
    return {std::log1p(2 * z.real() + std::norm(z)) / 2, std::atan2(z.imag(), 1 + z.real())};
}

template <class T>
T finite_part(T x, T nan, T above, T below) {
    if (std::isnan(x)) return nan;
    if (std::isinf(x)) return x > 0 ? above : below;
    return x;
}

constexpr auto complex_nan_to_num = []<class Z>(Z z, Z nan, Z above, Z below) {
    return Z{finite_part(z.real(), nan.real(), above.real(), below.real()),
             finite_part(z.imag(), nan.real(), above.real(), below.real())};
};

constexpr auto complex_minimum = [](auto a, auto b) {
    return !has_nan(a) && (has_nan(b) || precedes(b, a)) ? b : a;
};
constexpr auto complex_maximum = [](auto a, auto b) {
    return !has_nan(a) && (has_nan(b) || precedes(a, b)) ? b : a;
};
constexpr auto has_infinity = [](auto z) { return std::isinf(z.real()) || std::isinf(z.imag()); };

template <class Function>
constexpr KernelRow complex_row(std::string_view name, Function function) {
    return HWY_NAMESPACE::row<HWY_NAMESPACE::complexes>(name, function);
}

constexpr std::array complex_table{
    complex_row("div", [](auto a, auto b) { return complex_quotient(a, b); }),
    complex_row("pow", [](auto a, auto b) { return complex_power(a, b); }),
    complex_row("reciprocal", [](auto z) { return complex_reciprocal(z); }),
    complex_row("sqrt", [](auto z) { return std::sqrt(z); }),
    complex_row("sign", [](auto z) { return complex_sign(z); }),
    complex_row("rint",
                []<class Z>(Z z) { return Z{std::nearbyint(z.real()), std::nearbyint(z.imag())}; }),

    HWY_NAMESPACE::row<HWY_NAMESPACE::floats>(
        "complex", [](auto real, auto imag) { return std::complex(real, imag); }),
    complex_row("angle", [](auto z) { return std::arg(z); }),

    complex_row("exp", [](auto z) { return std::exp(z); }),
    complex_row("expm1", [](auto z) { return complex_expm1(z); }),
    complex_row("log", [](auto z) { return std::log(z); }),
    complex_row("log1p", [](auto z) { return complex_log1p(z); }),
    complex_row("log2",
                []<class T>(std::complex<T> z) { return std::log(z) * std::numbers::log2e_v<T>; }),
    complex_row("log10",
                []<class T>(std::complex<T> z) { return std::log(z) * std::numbers::log10e_v<T>; }),
    complex_row("sin", [](auto z) { return std::sin(z); }),
    complex_row("cos", [](auto z) { return std::cos(z); }),
    complex_row("tan", [](auto z) { return std::tan(z); }),
    complex_row("asin", [](auto z) { return std::asin(z); }),
    complex_row("acos", [](auto z) { return std::acos(z); }),
    complex_row("atan", [](auto z) { return std::atan(z); }),
    complex_row("sinh", [](auto z) { return std::sinh(z); }),
    complex_row("cosh", [](auto z) { return std::cosh(z); }),
    complex_row("tanh", [](auto z) { return std::tanh(z); }),
    complex_row("asinh", [](auto z) { return std::asinh(z); }),
    complex_row("acosh", [](auto z) { return std::acosh(z); }),
    complex_row("atanh", [](auto z) { return std::atanh(z); }),

    complex_row("minimum", complex_minimum),
    complex_row("maximum", complex_maximum),
    complex_row("clip", [](auto z, auto low,
                           auto high) { return complex_minimum(complex_maximum(z, low), high); }),
    complex_row("nan_to_num", complex_nan_to_num),

    complex_row("eq", [](auto a, auto b) { return a == b; }),
    complex_row("ne", [](auto a, auto b) { return a != b; }),
    complex_row("lt", [](auto a, auto b) { return precedes(a, b); }),
    complex_row("lte", [](auto a, auto b) { return precedes(a, b) || a == b; }),
    complex_row("gt", [](auto a, auto b) { return precedes(b, a); }),
    complex_row("gte", [](auto a, auto b) { return precedes(b, a) || a == b; }),
    complex_row("isnan", [](auto z) { return has_nan(z); }),
    complex_row("isinf", has_infinity),
    complex_row("isfinite", [](auto z) { return !has_nan(z) && !has_infinity(z); }),
};

}  // namespace

KernelTable complex_kernels() { return complex_table; }

}  // namespace eindb
