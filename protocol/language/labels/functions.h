#pragma once

#include <string>

#include "core/registry/registry.h"

namespace eindb::language {

/// `dims`, `attrs` and `coords`.
const Registry& label_functions();

/// What only the library may call.
const Registry& label_helpers();

/// `x.coords[name]`. Throws `index_error`, saying why there is none.
Value coordinate_of(const Value& x, const std::string& name);

/// The position of the axis of that name. Throws `index_error`, listing the names that there are.
std::size_t axis_named(const Value& x, const std::string& name);

}  // namespace eindb::language
