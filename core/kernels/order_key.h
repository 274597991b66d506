#pragma once

// Unsigned integers that are ordered as elements are, so that one sort serves every real dtype.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/base/dtype.h"

namespace eindb {

template <class T>
using OrderKey = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
inline constexpr OrderKey<T> key_sign_bit = OrderKey<T>{1} << (8 * sizeof(T) - 1);

/// The two zeros share a key, and all NaNs share one above infinity's.
template <class T>
OrderKey<T> order_key(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        const T canonical = std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value + T{0};
        const auto bits = std::bit_cast<OrderKey<T>>(canonical);
        return bits ^ (-(bits / key_sign_bit<T>) | key_sign_bit<T>);
    } else {
        return static_cast<OrderKey<T>>(value) ^ (std::is_signed_v<T> ? key_sign_bit<T> : 0);
    }
}

/// NumPy's order: by where the NaNs are, then by real part, then by imaginary part.
inline std::array<std::uint64_t, 3> complex_order_key(double real, double imag) {
    const std::uint64_t nans = (std::isnan(real) ? 2 : 0) + (std::isnan(imag) ? 1 : 0);
    return {nans, order_key(real), order_key(imag)};
}

template <class T>
T keyed_value(OrderKey<T> key) {
    if constexpr (std::is_floating_point_v<T>) {
        return std::bit_cast<T>(key ^ (-(~key / key_sign_bit<T>) | key_sign_bit<T>));
    } else {
        return static_cast<T>(key ^ (std::is_signed_v<T> ? key_sign_bit<T> : 0));
    }
}

/// A dtype that has keys, and holds every value of the real `dtype` exactly.
constexpr DType keyed_dtype(DType dtype) {
    if (is_float(dtype)) return compute_dtype(dtype);
    if (item_size(dtype) < 4) return DType::int32;
    return dtype == DType::uint32 ? DType::int64 : dtype;
}

/// As `visit_dtype`, for the results of `keyed_dtype`.
template <class Visitor>
void visit_keyed_dtype(DType dtype, const Visitor& visitor) {
    switch (dtype) {
        case DType::int32: return visitor.template operator()<std::int32_t>();
        case DType::int64: return visitor.template operator()<std::int64_t>();
        case DType::uint64: return visitor.template operator()<std::uint64_t>();
        case DType::float32: return visitor.template operator()<float>();
        default: return visitor.template operator()<double>();
    }
}

}  // namespace eindb
