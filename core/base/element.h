#pragma once

// The C++ type of each numeric dtype. Include this only from the .cpp files that loop over
// elements.

#include <bit>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "core/base/dtype.h"

namespace eindb {

/// IEEE binary16. Conversions round to nearest, ties to even.
struct Float16 {
    std::uint16_t bits;

    Float16() = default;
    explicit Float16(double value);
    explicit operator float() const;
};

/// The upper half of a float32. Conversions round to nearest, ties to even.
struct BFloat16 {
    std::uint16_t bits;

    BFloat16() = default;
    explicit BFloat16(double value);
    explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }
};

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

template <class T>
concept HalfElement = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;
template <class T>
concept ComplexElement = std::is_same_v<T, Complex64> || std::is_same_v<T, Complex128>;

/// Calls `visitor.template operator()<T>()` with the element type of `dtype`. A stored bool is
/// always the byte 0 or 1. Throws `type_error` for times and strings.
///
///     visit_dtype(dtype, [&]<class T>() { ... });
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
    switch (dtype) {
        case DType::boolean: return visitor.template operator()<bool>();
        case DType::int8: return visitor.template operator()<std::int8_t>();
        case DType::int16: return visitor.template operator()<std::int16_t>();
        case DType::int32: return visitor.template operator()<std::int32_t>();
        case DType::int64: return visitor.template operator()<std::int64_t>();
        case DType::uint8: return visitor.template operator()<std::uint8_t>();
        case DType::uint16: return visitor.template operator()<std::uint16_t>();
        case DType::uint32: return visitor.template operator()<std::uint32_t>();
        case DType::uint64: return visitor.template operator()<std::uint64_t>();
        case DType::float16: return visitor.template operator()<Float16>();
        case DType::bfloat16: return visitor.template operator()<BFloat16>();
        case DType::float32: return visitor.template operator()<float>();
        case DType::float64: return visitor.template operator()<double>();
        case DType::complex64: return visitor.template operator()<Complex64>();
        case DType::complex128: return visitor.template operator()<Complex128>();
        default: refuse_non_numeric(dtype);
    }
}

}  // namespace eindb
