#pragma once

#include "core/base/error.h"

namespace eindb::language {

/// Throws `too_large` if little of this thread's stack is left. How much a level of nesting takes
/// depends on the build, so the limit on nesting alone cannot promise that there is enough.
void check_stack(Position position);

}  // namespace eindb::language
