#include "core/base/dtype.h"

#include <algorithm>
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

}  // namespace

std::string_view to_string(DType dtype) {
    return dtype_names[static_cast<std::size_t>(dtype)].canonical;
}

std::optional<DType> find_dtype(std::string_view name) {
    const auto is_named = [name](std::string_view known) {
        return std::ranges::equal(name, known, [](unsigned char given, char lower) {
            return std::tolower(given) == lower;
        });
    };
    for (const DType dtype : all_dtypes) {
        const DTypeNames& names = dtype_names[static_cast<std::size_t>(dtype)];
        if (is_named(names.canonical) || is_named(names.brief)) return dtype;
    }
    return std::nullopt;
}

DType parse_dtype(std::string_view name) {
    if (const auto dtype = find_dtype(name)) return *dtype;
    std::string choices;
    for (const DTypeNames& names : dtype_names) choices.append(" ").append(names.canonical);
    fail(ErrorCode::type_error, "\"{}\" is not a dtype; the dtypes are{}", name, choices);
}

DType promote(DType a, DType b) {
    const DType low = std::min(a, b);
    const DType high = std::max(a, b);
    if (low == high || low == DType::boolean) return high;
    if (is_integer(high)) return promote_integers(low, high);

    const std::size_t size = std::max(float_size_for(low), float_size_for(high));
    if (is_complex(high)) return size == 8 ? DType::complex128 : DType::complex64;
    if (size == 2 && !is_half(low)) return high;
    return size == 8 ? DType::float64 : DType::float32;
}

DType real_dtype(DType dtype) {
    if (!is_complex(dtype)) return dtype;
    return dtype == DType::complex64 ? DType::float32 : DType::float64;
}

}  // namespace eindb
