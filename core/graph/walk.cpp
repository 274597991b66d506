#include "core/graph/walk.h"

#include <algorithm>
#include <unordered_set>

namespace eindb {

std::vector<const Node*> reachable_nodes(const std::vector<Expr>& roots) {
    std::vector<const Node*> nodes;
    std::unordered_set<const Node*> seen;
    const auto visit = [&](const std::vector<Expr>& expressions) {
        for (const Expr& x : expressions) {
            if (seen.insert(&x.node()).second) nodes.push_back(&x.node());
        }
    };
    visit(roots);
    for (std::size_t next = 0; next < nodes.size();) visit(nodes[next++]->inputs());
    return nodes;
}

std::size_t forget_history(const std::vector<Expr>& roots, const std::vector<Expr>& targets,
                           std::uint64_t spared) {
    std::vector<const Node*> nodes = reachable_nodes(roots);
    // Inputs come first, so severing a node frees only nodes that have been dealt with.
    std::sort(nodes.begin(), nodes.end(),
              [](const Node* a, const Node* b) { return a->serial() < b->serial(); });

    std::unordered_set<std::uint64_t> on_a_path;
    for (const Expr& target : targets) on_a_path.insert(target.node().serial());
    const auto carries_gradient = [&](const Expr& x) {
        return is_inexact(x.dtype()) && on_a_path.contains(x.node().serial());
    };
    for (const Node* node : nodes) {
        const std::vector<Expr>& inputs = node->inputs();
        if (is_inexact(node->type().dtype) &&
            std::any_of(inputs.begin(), inputs.end(), carries_gradient)) {
            on_a_path.insert(node->serial());
        } else if (node->held() && !inputs.empty() && node->serial() > spared) {
            node->sever();
        }
    }
    return nodes.size();
}

}  // namespace eindb
