#include "protocol/tinychain/state/names.h"

#include <algorithm>
#include <array>
#include <utility>

namespace eindb::tinychain {
namespace {

/// In the order of promotion. The names without a width follow.
constexpr auto dtype_names = std::to_array<std::pair<std::string_view, DType>>({
    {"bool", DType::boolean},
    {"uint/8", DType::uint8},
    {"uint/16", DType::uint16},
    {"uint/32", DType::uint32},
    {"uint/64", DType::uint64},
    {"int/16", DType::int16},
    {"int/32", DType::int32},
    {"int/64", DType::int64},
    {"float/32", DType::float32},
    {"float/64", DType::float64},
    {"complex/32", DType::complex64},
    {"complex/64", DType::complex128},
    {"uint", DType::uint64},
    {"int", DType::int64},
    {"float", DType::float64},
    {"complex", DType::complex128},
});

/// A code's first name here is its kind; those that are missing are bad requests.
constexpr auto error_names = std::to_array<std::pair<std::string_view, ErrorCode>>({
    {"bad_request", ErrorCode::bad_request},
    {"unauthorized", ErrorCode::unauthorized},
    {"forbidden", ErrorCode::forbidden},
    {"not_found", ErrorCode::not_found},
    {"method_not_allowed", ErrorCode::method_not_allowed},
    {"request_timeout", ErrorCode::timeout},
    {"timeout", ErrorCode::timeout},
    {"conflict", ErrorCode::conflict},
    {"too_large", ErrorCode::too_large},
    {"internal_error", ErrorCode::internal},
    {"unknown", ErrorCode::internal},
    {"internal_error", ErrorCode::corrupt_data},
    {"internal_error", ErrorCode::commit_unknown},
    {"internal_error", ErrorCode::disk_full},
    {"not_implemented", ErrorCode::not_implemented},
    {"busy", ErrorCode::busy},
});

template <class Table, class T>
std::size_t row_of(const Table& table, T value) {
    return std::find_if(table.begin(), table.end(),
                        [&](const auto& row) { return row.second == value; }) -
           table.begin();
}

}  // namespace

std::optional<std::string_view> path_below(std::string_view prefix, std::string_view path) {
    if (!path.starts_with(prefix)) return std::nullopt;
    path.remove_prefix(prefix.size());
    if (path.empty()) return path;
    return path[0] == '/' ? std::optional(path.substr(1)) : std::nullopt;
}

std::string_view take_segment(std::string_view& path) {
    const std::string_view segment = path.substr(0, path.find('/'));
    path.remove_prefix(std::min(segment.size() + 1, path.size()));
    return segment;
}

std::string_view without_address(std::string_view subject) {
    for (const std::string_view scheme : {"http://", "https://"}) {
        if (!subject.starts_with(scheme)) continue;
        const std::size_t path = subject.find('/', scheme.size());
        return path == std::string_view::npos ? "/" : subject.substr(path);
    }
    return subject;
}

bool is_subject(std::string_view key) {
    return key.starts_with('$') || without_address(key).starts_with('/');
}

std::optional<DType> find_number_class(std::string_view path) {
    const auto wanted = path_below(number_class, path);
    for (const auto& [name, dtype] : dtype_names) {
        if (name == wanted) return dtype;
    }
    return std::nullopt;
}

std::string number_class_of(DType dtype) {
    return fmt::format("{}/{}", number_class,
                       dtype_names.at(row_of(dtype_names, nearest_dtype(dtype))).first);
}

DType nearest_dtype(DType dtype) {
    return dtype == DType::int8 ? DType::int16 : compute_dtype(dtype);
}

DType later_dtype(DType a, DType b) {
    return row_of(dtype_names, a) < row_of(dtype_names, b) ? b : a;
}

DType widest_dtype(DType dtype) {
    if (is_inexact(dtype)) return promote(dtype, DType::float64);
    if (is_integer(dtype)) return is_signed(dtype) ? DType::int64 : DType::uint64;
    return dtype;
}

DType floating_dtype(DType dtype) {
    if (is_inexact(dtype)) return dtype;
    return item_size(dtype) == 8 ? DType::float64 : DType::float32;
}

std::string_view error_kind(ErrorCode code) {
    const std::size_t row = row_of(error_names, code);
    return error_names[row < error_names.size() ? row : 0].first;
}

std::optional<ErrorCode> find_error_kind(std::string_view kind) {
    for (const auto& [name, code] : error_names) {
        if (name == kind) return code;
    }
    return std::nullopt;
}

}  // namespace eindb::tinychain
