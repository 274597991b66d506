#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/registry/registry.h"

namespace eindb::language {

/// Python's own functions, which must be called in a `Context`.
const Registry& builtins();

Family math_family();

/// Some builtins share their name with an operation on tensors, and the arguments decide:
/// `max(1, 2)` is Python's, and `max(x, 0)` takes an axis.
bool means_builtin(std::string_view name, const Arguments& arguments);

/// `pi`, `nan`, `newaxis`, a dtype, and so on.
std::optional<Value> find_constant(std::string_view name);
std::vector<std::string> constant_names();

}  // namespace eindb::language
