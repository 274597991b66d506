#include "protocol/language/runtime/budget.h"

#include <algorithm>

#include "core/base/settings.h"
#include "core/graph/walk.h"
#include "core/value/tensors_in.h"

namespace eindb::language {

void Budget::keep(std::size_t mark, const Value& result) {
    context_->check(result);
    const Bulk bulk = result.bulk();
    // The graph behind a tensor keeps its operands alive.
    temporaries_ = std::max(bulk.has_tensors ? temporaries_ : 0, mark + bulk.bytes);
    if (const auto* x = result.get<Expr>(); x != nullptr && x->node().serial() > newest_serial_) {
        // One call may make any number of nodes. Other requests raise this estimate too, which
        // only brings the next measure forward.
        if (newest_serial_ > 0) made_ += (x->node().serial() - newest_serial_) * node_bytes;
        newest_serial_ = x->node().serial();
        temporaries_ += node_bytes;
    } else if (const auto* list = result.get<List>(); list != nullptr && bulk.has_tensors) {
        made_ += list->items.use_count() == 1 ? list->items->size() * node_bytes : 0;
    }
    measure_if_due(result);
}

void Budget::add_temporary(std::size_t bytes) {
    temporaries_ += bytes;
    measure_if_due();
}

void Budget::measure_if_due(const Value& newest) {
    if (made_ + temporaries_ <= allowance_) return;
    scopes_->sweep();
    std::vector<Expr> roots;
    std::size_t local_bytes = 0;
    for (const Locals* locals : scopes_->all()) {
        for (Expr& x : locals->tensors()) roots.push_back(std::move(x));
        local_bytes += sizeof(Scope) + locals->bytes();
    }
    collect_tensors(newest, roots);
    const std::size_t nodes = reachable_nodes(roots).size();
    if (nodes > settings().max_graph_nodes) {
        fail(ErrorCode::too_large, "the program keeps more than {} operations on tensors",
             settings().max_graph_nodes);
    }
    made_ = local_bytes + (nodes + context_->stored().names_seen()) * node_bytes;

    const std::size_t alive = made_ + temporaries_;
    context_->check_memory(alive);
    allowance_ = alive + std::max(alive / 4, unreserved_bytes);
    reservation_.resize(alive > unreserved_bytes ? alive : 0,
                        "the program's lists, strings and operations");
}

}  // namespace eindb::language
