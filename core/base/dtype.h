#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace eindb {

/// NumPy's units, from the coarsest. A `generic` time takes the unit of whatever it meets.
enum class TimeUnit : std::uint8_t {
    year,
    month,
    week,
    day,
    hour,
    minute,
    second,
    millisecond,
    microsecond,
    nanosecond,
    picosecond,
    femtosecond,
    attosecond,
    generic,
};

/// The numbers are stored on disk and never change. Times and strings have a range each, and are
/// made by the functions below.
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
    first_datetime = 32,   ///< Plus the `TimeUnit`.
    first_timedelta = 48,  ///< Plus the `TimeUnit`.
    first_string = 64,     ///< Plus k, for a width of 8 << k bytes.
};

/// The numeric dtypes.
inline constexpr std::array all_dtypes{
    DType::boolean,  DType::int8,    DType::int16,   DType::int32,     DType::int64,
    DType::uint8,    DType::uint16,  DType::uint32,  DType::uint64,    DType::float16,
    DType::bfloat16, DType::float32, DType::float64, DType::complex64, DType::complex128};

/// Of the numeric dtypes and the times. A string may be wider.
inline constexpr std::size_t max_item_size = 16;
inline constexpr std::size_t max_string_bytes = 4096;

constexpr bool is_numeric(DType dtype) { return dtype <= DType::complex128; }
constexpr bool is_datetime(DType dtype) {
    return dtype >= DType::first_datetime && dtype < DType::first_timedelta;
}
constexpr bool is_timedelta(DType dtype) {
    return dtype >= DType::first_timedelta && dtype < DType::first_string;
}
constexpr bool is_time(DType dtype) { return is_datetime(dtype) || is_timedelta(dtype); }
constexpr bool is_string(DType dtype) { return dtype >= DType::first_string; }

/// A time is held as an int64 count of its unit. Any other dtype stands for itself.
constexpr DType count_dtype(DType dtype) { return is_time(dtype) ? DType::int64 : dtype; }

constexpr bool is_signed(DType dtype) { return dtype >= DType::int8 && dtype <= DType::int64; }
constexpr bool is_unsigned(DType dtype) { return dtype >= DType::uint8 && dtype <= DType::uint64; }
constexpr bool is_integer(DType dtype) { return is_signed(dtype) || is_unsigned(dtype); }
constexpr bool is_half(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }
constexpr bool is_float(DType dtype) { return dtype >= DType::float16 && dtype <= DType::float64; }
constexpr bool is_complex(DType dtype) { return dtype >= DType::complex64 && is_numeric(dtype); }
constexpr bool is_inexact(DType dtype) { return dtype >= DType::float16 && is_numeric(dtype); }
/// Whether it is bool or an integer.
constexpr bool is_integral(DType dtype) { return dtype <= DType::uint64; }

constexpr std::size_t item_size(DType dtype) {
    constexpr std::array<std::size_t, all_dtypes.size()> sizes{1, 1, 2, 4, 8, 1, 2, 4,
                                                               8, 2, 2, 4, 8, 8, 16};
    const auto number = static_cast<std::size_t>(dtype);
    if (is_numeric(dtype)) return sizes[number];
    return std::size_t{8} << (is_string(dtype) ? number % 16 : 0);
}

/// Of a datetime or a timedelta.
constexpr TimeUnit unit_of(DType dtype) {
    return static_cast<TimeUnit>(static_cast<int>(dtype) % 16);
}
constexpr DType datetime_dtype(TimeUnit unit) {
    return static_cast<DType>(static_cast<int>(DType::first_datetime) + static_cast<int>(unit));
}
constexpr DType timedelta_dtype(TimeUnit unit) {
    return static_cast<DType>(static_cast<int>(DType::first_timedelta) + static_cast<int>(unit));
}

/// The narrowest that holds so many bytes. Throws `too_large` past `max_string_bytes`.
DType string_dtype(std::size_t bytes);

/// Whether users see one dtype, as they do in strings of any widths.
constexpr bool same_dtype(DType a, DType b) { return a == b || (is_string(a) && is_string(b)); }

/// Whether this number, as read from a disk, is one of the dtypes.
bool is_known(DType dtype);

/// Throws `type_error`, saying that numbers were expected.
[[noreturn]] void refuse_non_numeric(DType dtype);

inline void require_numeric(DType dtype) {
    if (!is_numeric(dtype)) [[unlikely]] {
        refuse_non_numeric(dtype);
    }
}

/// NumPy's code, such as "D" or "ns".
std::string_view to_string(TimeUnit unit);

/// Throws `type_error` listing the choices.
TimeUnit parse_time_unit(std::string_view code);

/// The canonical name, such as "bool", "float32", "datetime64[ns]" or "string".
std::string_view to_string(DType dtype);

/// Accepts canonical names and short ones in any case: "f32", "I64", "U8", "Bool", "bf16", "c64".
/// In a unit, and in NumPy's "M8[D]" and "m8[D]", the case matters. "string" gives the narrowest,
/// and means "as wide as needed"; "datetime64" has the generic unit, and means "as fine as needed".
std::optional<DType> find_dtype(std::string_view name);

/// As `find_dtype`, but throws `type_error` listing the choices.
DType parse_dtype(std::string_view name);

/// NumPy's `promote_types`. bfloat16 promotes as float16 does; the two together give float32.
/// Times take the finer unit and strings the greater width, and an integer yields to a timedelta.
/// Other mixtures have no common dtype.
std::optional<DType> try_promote(DType a, DType b);

/// As `try_promote`, but throws `type_error`.
DType promote(DType a, DType b);

/// The dtype of one component: float32 for complex64, and so on; other dtypes give themselves.
DType real_dtype(DType dtype);

/// The dtype that kernels work in: float32 for the two half types, otherwise `dtype`.
constexpr DType compute_dtype(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

}  // namespace eindb
