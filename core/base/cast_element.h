#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "core/base/element.h"

namespace eindb {

/// Truncates and wraps. NumPy leaves the result open for NaN and for what passes 64 bits (32 for
/// the short types); here it is that of -2^63.
template <std::integral To, std::floating_point From>
To wrapped_integer(From x) {
    if constexpr (sizeof(To) < sizeof(std::int32_t)) {
        return static_cast<To>(static_cast<std::int32_t>(std::abs(x) < From{0x1p31} ? x : 0));
    } else {
        if (x >= From{0x1p63} && x < From{0x1p64}) {
            return static_cast<To>(static_cast<std::uint64_t>(x));
        }
        return static_cast<To>(
            static_cast<std::int64_t>(std::abs(x) < From{0x1p63} ? x : From{-0x1p63}));
    }
}

/// `astype` for one element.
template <class To, class From>
To cast_element(From x) {
    if constexpr (std::is_same_v<From, To>) {
        return x;
    } else if constexpr (HalfElement<From>) {
        return cast_element<To>(static_cast<float>(x));
    } else if constexpr (std::is_same_v<To, bool>) {
        return x != From{};
    } else if constexpr (ComplexElement<From> && ComplexElement<To>) {
        return To(x);
    } else if constexpr (ComplexElement<From>) {
        return cast_element<To>(x.real());
    } else if constexpr (ComplexElement<To>) {
        return To(static_cast<typename To::value_type>(x));
    } else if constexpr (HalfElement<To>) {
        return To(static_cast<double>(x));
    } else if constexpr (std::integral<To> && std::floating_point<From>) {
        return wrapped_integer<To>(x);
    } else {
        return static_cast<To>(x);
    }
}

}  // namespace eindb
