#include "core/registry/operation.h"

#include <algorithm>

#include "core/base/error.h"

namespace eindb {

// NOLINTNEXTLINE(performance-unnecessary-value-param): those that override it take them over.
Value Environment::call_back(const Value& function, std::vector<Value> /*arguments*/) {
    fail(ErrorCode::type_error, "{} cannot be called", function.describe());
}

const Value& Call::operator[](std::string_view parameter) const {
    for (const auto& [name, value] : arguments_) {
        if (name == parameter) return value;
    }
    fail(ErrorCode::internal, "internal error: no parameter is named '{}'", parameter);
}

std::size_t Call::axis(std::string_view parameter, std::size_t rank) const {
    return normalize_axis((*this)[parameter].to_index(), rank);
}

Axes Call::axes(std::string_view parameter, std::size_t rank) const {
    const Value& value = (*this)[parameter];
    return value.is_none() ? all_axes(rank) : normalize_axes(value.to_indices(), rank);
}

std::optional<DType> Call::dtype() const {
    const Value& value = (*this)["dtype"];
    if (value.is_none()) return std::nullopt;
    return value.to_dtype();
}

std::vector<std::string> aliases_of(std::span<const std::string_view> names) {
    return {names.begin(), std::ranges::find(names, "")};
}

}  // namespace eindb
