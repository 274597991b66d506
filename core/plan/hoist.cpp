#include "core/plan/hoist.h"

#include <algorithm>
#include <utility>

#include "core/graph/node.h"
#include "core/plan/rewrite.h"

namespace eindb {
namespace {

/// Whether computing `x` takes much more work than reading it would.
bool is_costly(const Expr& x) {
    int cost = 0;
    std::vector<Expr> pending{x};
    while (!pending.empty() && cost < Node::costly) {
        const Expr next = rewritten(pending.back());
        pending.pop_back();
        const Node& node = next.node();
        if (node.held()) continue;
        cost += std::max(node.cost(), 1);
        pending.insert(pending.end(), node.inputs().begin(), node.inputs().end());
    }
    return cost >= Node::costly;
}

}  // namespace

bool is_worth_hoisting(const Expr& x) {
    // Sparse operations compute all of their result in any case.
    if (x.is_sparse()) return is_costly(x) || (!x.node().held() && x.node().cost() > 0);
    // A large dense tensor stays lazy, since the loop may read only a little of it.
    const std::optional<Index> bytes = try_byte_count(x.dtype(), x.shape());
    return bytes && std::cmp_less_equal(*bytes, Reservation::capacity() / 4) && is_costly(x);
}

}  // namespace eindb
