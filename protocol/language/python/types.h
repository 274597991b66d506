#pragma once

// Asking what a value is.

#include <optional>
#include <string_view>

#include "core/value/value.h"

namespace eindb::language {

/// `ndarray`, or one of NumPy's families of dtypes, such as `floating`.
std::optional<Value> find_type(std::string_view name);

/// Python's `callable` and `isinstance`.
bool is_callable(const Value& value);
bool is_instance(const Value& value, const Value& type);

/// NumPy's `issubdtype`.
bool is_subdtype(DType dtype, const Value& type);

/// An attribute of a dtype, a slice or a tuple. Empty if there is none.
std::optional<Value> plain_attribute(const Value& object, std::string_view name);

}  // namespace eindb::language
