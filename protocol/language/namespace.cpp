#include "protocol/language/namespace.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/job.h"
#include "core/graph/walk.h"
#include "core/ops/grad.h"
#include "core/registry/numpy_names.h"
#include "core/value/labels.h"
#include "core/value/node_memory.h"
#include "core/value/tensors_in.h"
#include "protocol/language/python/items.h"
#include "protocol/language/python/symbols.h"
#include "protocol/language/syntax/analysis.h"

namespace eindb::language {
namespace {

using NodeSet = std::unordered_set<const Node*>;

/// All that some values lead to, through closures too.
struct Reach {
    std::set<const Scope*> scopes;
    std::vector<const Object*> objects;
    std::vector<Expr> tensors;
    std::size_t bytes = 0;

    void add(const Value& root) {
        for (pending_.push_back(root); !pending_.empty();) {
            const Value value = std::move(pending_.back());
            pending_.pop_back();
            bytes += sizeof(Locals::Local) + value.bulk().bytes;
            visit(value);
        }
    }

private:
    void visit(const Value& value) {
        check_job();
        if (const auto* x = value.get<Expr>()) {
            tensors.push_back(*x);
        } else if (const auto* list = value.get<List>()) {
            for (const Value& item : *list->items) visit(item);
        } else if (const auto* dict = value.get<Dict>()) {
            for (const auto& member : *dict->members) visit(member.second);
        } else if (const auto* object = value.get<ObjectPtr>()) {
            if (!seen_.insert(object->get()).second) return;
            objects.push_back(object->get());
            if (const auto* closure = object_as<Closure>(value)) visit(*closure);
            if (const auto* slice = object_as<LabelSlice>(value)) visit(slice->bounds);
        }
    }

    void visit(const Closure& closure) {
        bytes += sizeof(Closure);
        if (seen_.insert(closure.syntax.get()).second) bytes += closure.syntax->unreserved_bytes;
        pending_.push_back(closure.defaults);
        for (Scope* scope = closure.scope.get(); scope != nullptr && scopes.insert(scope).second;
             scope = scope->parent.get()) {
            for (const std::string& name : scope->locals.names()) {
                pending_.push_back(scope->locals.find(name)->value);
            }
        }
    }

    std::vector<Value> pending_;
    std::unordered_set<const void*> seen_;
};

/// The nodes that depend on one whose history a loop forgot, after the node `last_old`.
NodeSet after_forgotten(std::vector<const Node*> nodes, std::uint64_t last_old) {
    std::erase_if(nodes, [&](const Node* node) { return node->serial() <= last_old; });
    std::ranges::sort(nodes, {}, &Node::serial);
    NodeSet found;
    for (const Node* node : nodes) {
        const auto is_affected = [&](const Expr& x) {
            return (x.node().is_severed() && x.node().serial() > last_old) ||
                   found.contains(&x.node());
        };
        if (std::ranges::any_of(node->inputs(), is_affected)) found.insert(node);
    }
    return found;
}

/// A gradient through half of a history would be wrong, so later programs get none of it.
Value without_partial_history(Value value, const NodeSet& affected) {
    if (affected.empty() || !value.bulk().has_tensors) return value;
    if (const auto* x = value.get<Expr>())
        return affected.contains(&x->node()) ? with_labels_of(value, detach(*x)) : value;
    if (auto* list = value.get_mutable<List>()) {
        for (std::size_t i = 0; i < list->items->size(); ++i) {
            list->exchange(i, without_partial_history((*list->items)[i], affected));
        }
    } else if (auto* dict = value.get_mutable<Dict>()) {
        for (std::size_t i = 0; i < dict->members->size(); ++i) {
            dict->exchange(dict->key(i),
                           without_partial_history((*dict->members)[i].second, affected));
        }
    }
    return value;
}

Reservation reserve_for_context(std::size_t bytes) {
    if (std::optional<Reservation> room = Reservation::attempt(bytes)) return std::move(*room);
    fail(ErrorCode::busy, "there is no room for the {} bytes of this context's locals", bytes);
}

}  // namespace

Callees::Known Namespace::describe(Syntax& syntax) const {
    Callees::Known earlier;
    std::set<const Object*> named;
    for (const auto& [name, value] : kept_.locals) {
        if (object_as<Symbol>(value) != nullptr) syntax.imported.insert(name);
        const auto* closure = object_as<Closure>(value);
        if (closure != nullptr && closure->scope == nullptr) {
            earlier.named.emplace(name, closure->definition);
            named.insert(closure);
        } else if (value.get<ObjectPtr>() != nullptr) {
            earlier.variables.insert(name);
        }
    }
    for (const Object* object : kept_.objects) {
        if (const auto* closure = dynamic_cast<const Closure*>(object)) {
            if (!named.contains(object)) earlier.handed_on.insert(closure->definition);
            earlier.mentions_grad |= closure->syntax->differentiates;
            syntax.writes_by_name |=
                closure->syntax->writes_by_name || !closure->definition->written_names.empty();
        } else if (const auto* operation = dynamic_cast<const Symbol*>(object)) {
            const std::string_view name = without_numpy_prefix(operation->name);
            earlier.hands_on_grad |= name == "grad";
            syntax.writes_by_name |= writes_database(name);
        }
    }
    return earlier;
}

void Namespace::forget_run() {
    proposed_.reset();
    scopes_.top_level() = {};
    scopes_.keep_only(kept_.scopes);
    for (const auto& [generator, draws] : kept_.draws) generator->draws = draws;
}

Scopes& Namespace::begin(StoredTensors& stored) {
    forget_run();
    for (const auto& [name, value] : kept_.locals) scopes_.top_level().bind(name, value, {});
    stored.reuse(kept_.leaves);
    scopes_.last_old_node = number(0.0).node().serial();
    return scopes_;
}

void Namespace::propose(StoredTensors& stored) {
    stored.open_coordinates();
    Locals& locals = scopes_.top_level();
    Reach reach;
    for (const std::string& name : locals.names()) reach.add(locals.find(name)->value);
    const std::vector<const Node*> nodes = reachable_nodes(reach.tensors);
    const NodeSet affected = after_forgotten(nodes, scopes_.last_old_node);

    State state{.scopes = std::move(reach.scopes), .objects = std::move(reach.objects)};
    for (const std::string& name : locals.names()) {
        state.locals.emplace_back(name,
                                  without_partial_history(locals.find(name)->value, affected));
    }
    for (const Object* object : state.objects) {
        const auto* generator = dynamic_cast<const Generator*>(object);
        if (generator != nullptr) state.draws.emplace_back(generator, generator->draws);
    }
    state.leaves = stored.committed_leaves();
    state.leaves.insert(kept_.leaves.begin(), kept_.leaves.end());
    const NodeSet alive(nodes.begin(), nodes.end());
    std::erase_if(state.leaves,
                  [&](auto& one) { return !alive.contains(&one.second.leaf.node()); });

    state.memory = reserve_for_context(reach.bytes + nodes.size() * node_bytes);
    proposed_ = std::move(state);
}

void Namespace::accept() {
    ensure(proposed_.has_value(), "a run has succeeded");
    kept_ = std::move(*proposed_);
    forget_run();
}

}  // namespace eindb::language
