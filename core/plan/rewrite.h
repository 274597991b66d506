#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "core/graph/expr.h"

namespace eindb {

/// The graph that is to be computed, as a list. The graph that was built stays as it is, since
/// gradients are taken of that.
struct RewrittenGraph {
    struct Vertex {
        Expr expr;
        /// The vertex of each input; none for a node that has its values already.
        std::vector<std::size_t> inputs{};
        /// The nodes that this one is computed in place of.
        std::vector<Expr> replaces{};
    };

    /// Inputs come before their consumers.
    std::vector<Vertex> vertices;
    std::vector<std::size_t> results;
    /// How often each rule applied, by its name.
    std::map<std::string_view, std::size_t> rules_applied;
};

/// Applies the nodes' rules, from the results down. Throws `too_large` past `max_graph_nodes`.
RewrittenGraph rewrite(const std::vector<Expr>& results);

/// What the rules make of the node of `x` alone.
Expr rewritten(const Expr& x);

}  // namespace eindb
