#include "core/base/dtype.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <string>

#include "core/base/error.h"

namespace eindb {
namespace {

struct DTypeNames {
    std::string_view canonical;
    std::string_view brief;
};

constexpr std::array<DTypeNames, all_dtypes.size()> dtype_names{{
    {"bool", "bool_"},
    {"int8", "i8"},
    {"int16", "i16"},
    {"int32", "i32"},
    {"int64", "i64"},
    {"uint8", "u8"},
    {"uint16", "u16"},
    {"uint32", "u32"},
    {"uint64", "u64"},
    {"float16", "f16"},
    {"bfloat16", "bf16"},
    {"float32", "f32"},
    {"float64", "f64"},
    {"complex64", "c64"},
    {"complex128", "c128"},
}};

constexpr std::array<std::string_view, 14> unit_codes{
    "Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as", "generic"};

std::optional<TimeUnit> find_time_unit(std::string_view code) {
    const auto* found = std::ranges::find(unit_codes, code);
    if (found == unit_codes.end()) return std::nullopt;
    return static_cast<TimeUnit>(found - unit_codes.begin());
}

/// "datetime64[Y]" and so on, by unit.
std::array<std::string, unit_codes.size()> time_names(std::string_view kind) {
    std::array<std::string, unit_codes.size()> names;
    for (std::size_t i = 0; i < names.size(); ++i) {
        names[i] = fmt::format("{}[{}]", kind, unit_codes[i]);
    }
    names.back() = kind;
    return names;
}

bool is_spelling_of(std::string_view name, std::string_view known) {
    return std::ranges::equal(
        name, known, [](unsigned char given, char lower) { return std::tolower(given) == lower; });
}

/// The name of a time dtype, taken apart.
struct TimeName {
    DType (*with_unit)(TimeUnit);
    std::string_view unit;
};

std::optional<TimeName> split_time_name(std::string_view name) {
    std::string_view unit = unit_codes.back();
    if (const std::size_t open = name.find('['); open != name.npos && name.ends_with(']')) {
        unit = name.substr(open + 1, name.size() - open - 2);
        name = name.substr(0, open);
    }
    if (is_spelling_of(name, "datetime64") || name == "M8" || name == "<M8") {
        return TimeName{datetime_dtype, unit};
    }
    if (is_spelling_of(name, "timedelta64") || name == "m8" || name == "<m8") {
        return TimeName{timedelta_dtype, unit};
    }
    return std::nullopt;
}

DType promote_integers(DType a, DType b) {
    if (is_signed(a) == is_signed(b)) return std::max(a, b);
    const DType signed_one = std::min(a, b);
    const DType unsigned_one = std::max(a, b);
    if (item_size(signed_one) > item_size(unsigned_one)) return signed_one;
    switch (unsigned_one) {
        case DType::uint8: return DType::int16;
        case DType::uint16: return DType::int32;
        case DType::uint32: return DType::int64;
        default: return DType::float64;
    }
}

/// The size of the narrowest float that NumPy deems to hold a component of `dtype`.
std::size_t float_size_for(DType dtype) {
    if (is_inexact(dtype)) return item_size(real_dtype(dtype));
    return std::min<std::size_t>(2 * item_size(dtype), 8);
}

DType promote_numbers(DType low, DType high) {
    if (low == DType::boolean) return high;
    if (is_integer(high)) return promote_integers(low, high);

    const std::size_t size = std::max(float_size_for(low), float_size_for(high));
    if (is_complex(high)) return size == 8 ? DType::complex128 : DType::complex64;
    if (size == 2 && !is_half(low)) return high;
    return size == 8 ? DType::float64 : DType::float32;
}

}  // namespace

DType string_dtype(std::size_t bytes) {
    if (bytes > max_string_bytes) {
        fail(ErrorCode::too_large, "a string in a tensor may have {} bytes of UTF-8, not {}",
             max_string_bytes, bytes);
    }
    const auto doublings = std::bit_width((std::max<std::size_t>(bytes, 1) - 1) / 8);
    return static_cast<DType>(static_cast<int>(DType::first_string) + doublings);
}

bool is_known(DType dtype) {
    if (is_time(dtype)) return unit_of(dtype) <= TimeUnit::generic;
    return is_numeric(dtype) || (is_string(dtype) && dtype <= string_dtype(max_string_bytes));
}

void refuse_non_numeric(DType dtype) {
    fail(ErrorCode::type_error, "expected numbers, but got {}", to_string(dtype));
}

std::string_view to_string(TimeUnit unit) { return unit_codes[static_cast<std::size_t>(unit)]; }

TimeUnit parse_time_unit(std::string_view code) {
    if (const auto unit = find_time_unit(code)) return *unit;
    const bool is_multiple = code.find_first_of("0123456789") == 0;
    fail(ErrorCode::type_error,
         "\"{:.100}\" is not a unit of time{}; the units are Y M W D h m s ms us ns ps fs as", code,
         is_multiple ? " here, since multiples of a unit are not supported" : "");
}

std::string_view to_string(DType dtype) {
    if (is_numeric(dtype)) return dtype_names[static_cast<std::size_t>(dtype)].canonical;
    if (is_string(dtype)) return "string";
    static const auto datetimes = time_names("datetime64");
    static const auto timedeltas = time_names("timedelta64");
    return (is_datetime(dtype) ? datetimes : timedeltas)[static_cast<std::size_t>(unit_of(dtype))];
}

std::optional<DType> find_dtype(std::string_view name) {
    for (const DType dtype : all_dtypes) {
        const auto& [canonical, brief] = dtype_names[static_cast<std::size_t>(dtype)];
        if (is_spelling_of(name, canonical) || is_spelling_of(name, brief)) return dtype;
    }
    if (is_spelling_of(name, "string") || name == "str" || name == "str_")
        return DType::first_string;
    const std::optional<TimeName> time = split_time_name(name);
    const std::optional<TimeUnit> unit = time ? find_time_unit(time->unit) : std::nullopt;
    return unit ? std::optional(time->with_unit(*unit)) : std::nullopt;
}

DType parse_dtype(std::string_view name) {
    if (const auto dtype = find_dtype(name)) return *dtype;
    if (const auto time = split_time_name(name))
        return time->with_unit(parse_time_unit(time->unit));
    std::string choices;
    for (const DTypeNames& names : dtype_names) choices.append(" ").append(names.canonical);
    fail(ErrorCode::type_error,
         "\"{}\" is not a dtype; the dtypes are{} datetime64[unit] timedelta64[unit] string", name,
         choices);
}

std::optional<DType> try_promote(DType a, DType b) {
    const DType low = std::min(a, b);
    const DType high = std::max(a, b);
    if (low == high || is_string(low)) return high;
    if (is_numeric(high)) return promote_numbers(low, high);
    if (is_timedelta(high) && is_integral(low)) return high;
    if (!is_time(low) || !is_time(high) || is_datetime(low) != is_datetime(high)) {
        return std::nullopt;
    }
    if (unit_of(high) == TimeUnit::generic) return low;
    // A month is no fixed number of days.
    const bool is_uneven =
        is_timedelta(low) && unit_of(low) <= TimeUnit::month && unit_of(high) > TimeUnit::month;
    return is_uneven ? std::nullopt : std::optional(high);
}

DType promote(DType a, DType b) {
    if (const std::optional<DType> common = try_promote(a, b)) return *common;
    fail(ErrorCode::type_error, "{} and {} have no common dtype; convert one with astype",
         to_string(a), to_string(b));
}

DType real_dtype(DType dtype) {
    if (!is_complex(dtype)) return dtype;
    return dtype == DType::complex64 ? DType::float32 : DType::float64;
}

}  // namespace eindb
