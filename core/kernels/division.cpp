// Floor division, remainders, divisors and integer powers, for which no instruction set has vector
// forms.

#include <bit>
#include <cmath>
#include <numeric>

#include "core/base/error.h"
#include "core/kernels/loops-inl.h"

namespace eindb {
namespace {

template <class T>
struct Division {
    T quotient;
    T remainder;
};

/// The quotient rounds down, so the remainder has the divisor's sign.
template <std::integral T>
Division<T> floor_division(T a, T b) {
    if (b == 0) fail(ErrorCode::division_by_zero, "integer division of {} by zero", a);
    if constexpr (std::is_signed_v<T>) {
        // The lowest value over -1 would trap; it wraps instead.
        if (b == -1) return {static_cast<T>(0U - static_cast<std::make_unsigned_t<T>>(a)), 0};
        if (a % b != 0 && (a < 0) != (b < 0)) {
            return {static_cast<T>(a / b - 1), static_cast<T>(a % b + b)};
        }
    }
    return {static_cast<T>(a / b), static_cast<T>(a % b)};
}

/// The quotient comes from the exact remainder: 1 // 0.1 is 9, though 1 / 0.1 rounds to 10.
template <std::floating_point T>
Division<T> floor_division(T a, T b) {
    T remainder = std::fmod(a, b);
    if (b == 0) return {a / b, remainder};
    T quotient = (a - remainder) / b;
    if (remainder == 0) {
        remainder = std::copysign(T{0}, b);
    } else if ((remainder < 0) != (b < 0)) {
        remainder += b;
        quotient -= 1;
    }
    if (quotient == 0) return {std::copysign(T{0}, a / b), remainder};
    const T below = std::floor(quotient);
    return {quotient - below > T{0.5} ? below + 1 : below, remainder};
}

/// The remainder has the dividend's sign.
constexpr auto truncated_remainder = []<class T>(T a, T b) -> T {
    if constexpr (std::is_floating_point_v<T>) {
        return std::fmod(a, b);
    } else {
        return floor_division(a, b).remainder == 0 ? 0 : a % b;
    }
};

/// That of the lowest integer too.
template <class T>
std::uint64_t magnitude_of(T x) {
    const auto bits =
        static_cast<std::uint64_t>(std::conditional_t<std::is_signed_v<T>, std::int64_t, T>{x});
    return std::cmp_less(x, 0) ? -bits : bits;
}

std::uint64_t common_divisor(std::uint64_t a, std::uint64_t b) { return std::gcd(a, b); }

/// It wraps where it does not fit.
std::uint64_t common_multiple(std::uint64_t a, std::uint64_t b) {
    return a == 0 ? 0 : a / common_divisor(a, b) * b;
}

constexpr auto integer_power = []<class T>(T base, T exponent) {
    if (std::cmp_less(exponent, 0)) {
        fail(ErrorCode::type_error,
             "cannot raise the integer {} to the negative power {}; make either one a float", base,
             exponent);
    }
    using Unsigned = std::make_unsigned_t<T>;
    std::uint64_t factor = static_cast<Unsigned>(base);
    std::uint64_t result = 1;
    for (auto rest = static_cast<Unsigned>(exponent); rest != 0; rest >>= 1U) {
        if ((rest & 1U) != 0) result *= factor;
        factor *= factor;
    }
    return result;
};

constexpr auto integer_reciprocal = []<class T>(T x) {
    if (x == 0) fail(ErrorCode::division_by_zero, "integer division of 1 by zero");
    return 1 / x;
};

}  // namespace

KernelTable division_kernels() {
    using HWY_NAMESPACE::floats, HWY_NAMESPACE::integers, HWY_NAMESPACE::row;
    static constexpr std::array table{
        row < integers |
            floats > ("floor_divide", [](auto a, auto b) { return floor_division(a, b).quotient; }),
        row < integers |
            floats > ("mod", [](auto a, auto b) { return floor_division(a, b).remainder; }),
        row < integers | floats > ("fmod", truncated_remainder),
        row<integers>(
            "gcd", [](auto a, auto b) { return common_divisor(magnitude_of(a), magnitude_of(b)); }),
        row<integers>(
            "lcm",
            [](auto a, auto b) { return common_multiple(magnitude_of(a), magnitude_of(b)); }),
        row<integers>("bitwise_count", [](auto x) { return std::popcount(magnitude_of(x)); }),
        row<integers>("pow", integer_power),
        row<integers>("reciprocal", integer_reciprocal),
    };
    return table;
}

}  // namespace eindb
