#pragma once

// What names mean when no local and no stored tensor has them.

#include <optional>
#include <string>
#include <string_view>

#include "core/value/value.h"

namespace eindb::language {

/// Whether a builtin, an operation on tensors or one on stored names has this name or path.
bool is_operation(std::string_view name);

/// The constant, operation or module that a bare name means.
std::optional<Value> find_global(const std::string& name);

/// `module.name`. Throws as `fail_no_function` does.
Value module_member(const std::string& module, const std::string& name);

/// Throws `bad_request`, suggesting the nearest name.
[[noreturn]] void fail_no_function(std::string_view name);

}  // namespace eindb::language
