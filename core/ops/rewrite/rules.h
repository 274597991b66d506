#pragma once

#include <span>

#include "core/graph/node.h"

namespace eindb {

/// The table of rules, in the order in which they are tried. A kind of node that a rule replaces
/// gives this as its `rules()`.
std::span<const Rule> rewrite_rules();

}  // namespace eindb
