#pragma once

#include <cstddef>
#include <vector>

#include "core/graph/expr.h"
#include "core/graph/node.h"

namespace eindb {

/// The nodes that `roots` keep alive, each once, in no order.
std::vector<const Node*> reachable_nodes(const std::vector<Expr>& roots);

/// Severs each held node behind `roots` through which no gradient could flow to one of `targets`.
/// Nodes up to the serial `spared` keep their inputs. Returns how many nodes it visited.
std::size_t forget_history(const std::vector<Expr>& roots, const std::vector<Expr>& targets,
                           std::uint64_t spared = 0);

}  // namespace eindb
