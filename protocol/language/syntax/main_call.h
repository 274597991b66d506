#pragma once

#include <string_view>

#include "protocol/language/syntax/syntax.h"

namespace eindb::language {

/// The local that holds a stored program's arguments, as a dict. No program can spell its name.
inline constexpr std::string_view arguments_local = "<arguments>";

/// Sets `syntax.main`, and ends the program with a call of it, which the analyses then see like
/// any other. Throws `syntax_error` if there is no such function that a request could call.
void add_main_call(Syntax& syntax);

}  // namespace eindb::language
