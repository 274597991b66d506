#pragma once

// Values as text. A tensor is computed, and a large one is abridged.

#include <string>
#include <string_view>

#include "protocol/language/python/context.h"

namespace eindb::language {

/// Python's `str` and `repr`.
std::string plain_text(const Value& value, Context& context);
std::string quoted_text(const Value& value, Context& context);

/// Python's `format`, as in the field `{value:format}` of an f-string.
std::string formatted_text(const Value& value, std::string_view format, Context& context);

}  // namespace eindb::language
