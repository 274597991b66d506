#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace eindb {

/// The numbers are stored on disk and never change.
enum class DType : std::uint8_t {
    boolean = 0,
    int8 = 1,
    int16 = 2,
    int32 = 3,
    int64 = 4,
    uint8 = 5,
    uint16 = 6,
    uint32 = 7,
    uint64 = 8,
    float16 = 9,
    bfloat16 = 10,
    float32 = 11,
    float64 = 12,
    complex64 = 13,
    complex128 = 14,
};

inline constexpr std::array all_dtypes{
    DType::boolean,  DType::int8,    DType::int16,   DType::int32,     DType::int64,
    DType::uint8,    DType::uint16,  DType::uint32,  DType::uint64,    DType::float16,
    DType::bfloat16, DType::float32, DType::float64, DType::complex64, DType::complex128};

inline constexpr std::size_t max_item_size = 16;

constexpr std::size_t item_size(DType dtype) {
    constexpr std::array<std::size_t, all_dtypes.size()> sizes{1, 1, 2, 4, 8, 1, 2, 4,
                                                               8, 2, 2, 4, 8, 8, 16};
    return sizes[static_cast<std::size_t>(dtype)];
}

constexpr bool is_signed(DType dtype) { return dtype >= DType::int8 && dtype <= DType::int64; }
constexpr bool is_unsigned(DType dtype) { return dtype >= DType::uint8 && dtype <= DType::uint64; }
constexpr bool is_integer(DType dtype) { return is_signed(dtype) || is_unsigned(dtype); }
constexpr bool is_half(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }
constexpr bool is_float(DType dtype) { return dtype >= DType::float16 && dtype <= DType::float64; }
constexpr bool is_complex(DType dtype) { return dtype >= DType::complex64; }
constexpr bool is_inexact(DType dtype) { return dtype >= DType::float16; }

/// The canonical name, such as "bool" or "float32".
std::string_view to_string(DType dtype);

/// Accepts canonical names and short ones in any case: "f32", "I64", "U8", "Bool", "bf16", "c64".
std::optional<DType> find_dtype(std::string_view name);

/// As `find_dtype`, but throws `type_error` listing the choices.
DType parse_dtype(std::string_view name);

/// NumPy's `promote_types`. bfloat16 promotes as float16 does; the two together give float32.
DType promote(DType a, DType b);

/// The dtype of one component: float32 for complex64, and so on; other dtypes give themselves.
DType real_dtype(DType dtype);

/// The dtype that kernels work in: float32 for the two half types, otherwise `dtype`.
constexpr DType compute_dtype(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

}  // namespace eindb
