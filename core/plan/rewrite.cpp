#include "core/plan/rewrite.h"

#include <map>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/base/settings.h"
#include "core/graph/node.h"

namespace eindb {
namespace {

using RuleCounts = std::map<std::string_view, std::size_t>;

/// Each link of a long chain of views would otherwise walk all of it.
constexpr int max_rewrites_of_a_node = 32;

std::optional<Expr> apply_first_rule(const Expr& x, RuleCounts& applied) {
    if (x.node().held()) return std::nullopt;
    for (const Rule& rule : x.node().rules()) {
        std::optional<Expr> replacement = rule.apply(x);
        if (!replacement) continue;
        ensure(replacement->type() == x.type(), "a rule keeps the type");
        ++applied[rule.name];
        return replacement;
    }
    return std::nullopt;
}

Expr apply_rules(Expr x, RuleCounts& applied) {
    for (int i = 0; i < max_rewrites_of_a_node; ++i) {
        std::optional<Expr> replacement = apply_first_rule(x, applied);
        if (!replacement) break;
        x = *std::move(replacement);
    }
    return x;
}

/// A depth-first walk with a stack of its own, since a graph may be a million nodes deep.
class Rewriter {
public:
    void add_result(const Expr& x) {
        std::optional<std::size_t> known = open(x);
        while (!stack_.empty()) {
            Vertex& top = stack_.back();
            if (known) top.inputs.push_back(*known);
            const Node& node = top.expr.node();
            const bool is_complete = node.held() || top.inputs.size() == node.inputs().size();
            known = is_complete ? close() : open(node.inputs()[top.inputs.size()]);
        }
        graph_.results.push_back(*known);
    }

    RewrittenGraph take() { return std::move(graph_); }

private:
    using Vertex = RewrittenGraph::Vertex;

    /// The vertex of `x` if it has one; otherwise it goes on the stack.
    std::optional<std::size_t> open(const Expr& x) {
        if (const auto known = vertex_of_.find(&x.node()); known != vertex_of_.end())
            return known->second;
        check_job();
        Vertex vertex{apply_rules(x, graph_.rules_applied)};
        if (!vertex.expr.is(x)) {
            if (const auto known = vertex_of_.find(&vertex.expr.node());
                known != vertex_of_.end()) {
                const std::size_t index = known->second;
                graph_.vertices[index].replaces.push_back(x);
                return vertex_of_[&x.node()] = index;
            }
            vertex.replaces.push_back(x);
        }
        if (graph_.vertices.size() + stack_.size() >= settings().max_graph_nodes) {
            fail(ErrorCode::too_large, "the expression has more than {} operations",
                 settings().max_graph_nodes);
        }
        stack_.push_back(std::move(vertex));
        return std::nullopt;
    }

    std::size_t close() {
        const std::size_t index = graph_.vertices.size();
        const Vertex& vertex = graph_.vertices.emplace_back(std::move(stack_.back()));
        stack_.pop_back();
        vertex_of_[&vertex.expr.node()] = index;
        for (const Expr& original : vertex.replaces) vertex_of_[&original.node()] = index;
        return index;
    }

    RewrittenGraph graph_;
    std::vector<Vertex> stack_;
    std::unordered_map<const Node*, std::size_t> vertex_of_;
};

}  // namespace

RewrittenGraph rewrite(const std::vector<Expr>& results) {
    Rewriter rewriter;
    for (const Expr& result : results) rewriter.add_result(result);
    return rewriter.take();
}

Expr rewritten(const Expr& x) {
    RuleCounts applied;
    return apply_rules(x, applied);
}

}  // namespace eindb
