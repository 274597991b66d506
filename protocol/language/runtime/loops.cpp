// Loops, which compute what they carry and forget how, unless `grad` may want to know.

#include <algorithm>

#include "core/base/progress.h"
#include "core/plan/hoist.h"
#include "core/plan/plan.h"
#include "core/value/tensors_in.h"
#include "protocol/language/runtime/interpreter.h"
#include "protocol/language/syntax/analysis.h"

namespace eindb::language {
namespace {

/// The library's loops are mostly over axes, and an operation should compute nothing.
constexpr Index lazy_iterations_in_library = 64;

/// How much the loops of a program in a context carry before they start to forget.
constexpr std::size_t history_bytes_in_context = std::size_t{4} << 20U;

void collect_target(const GradTarget& target, const Value& value, std::vector<Expr>& tensors) {
    if (target.kind == GradTarget::Kind::value || value.get<Expr>() == nullptr) {
        collect_tensors(value, tensors);
    }
}

}  // namespace

bool Interpreter::has_grad_targets() const {
    return frames_.back().callers_have_targets || !frames_.back().grad_targets.empty();
}

void Interpreter::drop_targets_before(std::size_t statement) {
    std::span<const GradTarget>& targets = frame().grad_targets;
    while (!targets.empty() && targets.back().last_statement < statement) {
        targets = targets.first(targets.size() - 1);
    }
}

void Interpreter::hand_over_targets(const Term& call) {
    std::span<const GradTarget>& targets = frame().grad_targets;
    while (!targets.empty() && targets.back().until_call == &call) {
        targets = targets.first(targets.size() - 1);
    }
}

bool Interpreter::may_become_target(const Term& targets) const {
    bool found = false;
    for_each_target(targets, [&](const Term& target) {
        const std::string& name = root_name(target)->name();
        found = found || std::ranges::any_of(frames_.back().grad_targets,
                                             [&](const auto& one) { return one.name == name; });
    });
    return found;
}

void Interpreter::collect_target_tensors(const Frame& owner, const GradTarget& target,
                                         std::vector<Expr>& tensors) {
    using Kind = GradTarget::Kind;
    const auto add_stored = [&](const std::optional<std::string>& name) {
        for (Expr& leaf : tensors_->leaves(name)) tensors.push_back(std::move(leaf));
    };
    if (target.kind == Kind::any_stored) return add_stored(std::nullopt);
    if (target.kind == Kind::stored) return add_stored(target.name);

    std::vector<Locals*> places;
    if (target.is_outer) {
        places = scopes_->all();
    } else {
        for (Scope* scope = owner.scope.get(); scope != nullptr; scope = scope->parent.get()) {
            places.push_back(&scope->locals);
        }
        places.push_back(&scopes_->top_level());
    }
    for (Locals* place : places) {
        const Locals::Local* local = place->find(target.name);
        if (local == nullptr) continue;
        collect_target(target, local->value, tensors);
        if (!target.is_outer) return;
    }
    if (target.kind == Kind::value) add_stored(target.name);
}

std::vector<Expr> Interpreter::target_tensors() {
    std::vector<Expr> tensors;
    for (const Value& items : loop_targets_) collect_tensors(items, tensors);
    for (const Frame& one : frames_) {
        for (const GradTarget& target : one.grad_targets) {
            collect_target_tensors(one, target, tensors);
        }
    }
    return tensors;
}

void Interpreter::hoist_invariants(const Statement& loop, const Value& items) {
    std::vector<Locals::Pending> invariants;
    const auto consider = [&](const Value& value, Position position) {
        const auto* x = value.get<Expr>();
        if (x != nullptr && is_worth_hoisting(*x)) invariants.push_back({{*x}, position});
    };
    consider(items, loop.position);
    for (const std::string& name : loop.invariant) {
        if (const auto* local = find_binding(name).local) consider(local->value, local->position);
    }
    if (mode_ == Mode::run) {
        Locals::hold_pending(invariants);
    } else if (!invariants.empty()) {
        tensors_->add_to_plan(
            fmt::format("rule '{}' applied, at line {}", hoisting_rule, position_.line));
    }
}

// An error ends the whole run, so neither loop need restore its state on one.
Interpreter::Flow Interpreter::run_for(const Statement& loop) {
    const Sequence sequence = sequence_of(loop.terms[1]);
    const Index lazy_iterations = is_in_library() ? lazy_iterations_in_library : 1;
    if (sequence.size() > lazy_iterations) hoist_invariants(loop, sequence.source());
    const bool gives_targets = sequence.source().get<Expr>() == nullptr &&
                               sequence.source().bulk().has_tensors &&
                               may_become_target(loop.terms[0]);
    loop_targets_.push_back(gives_targets ? sequence.source() : Value());
    ++loops_;
    const std::size_t writes = tensors_->writes();
    Flow flow = Flow::onward;
    const CountedLoop counted(sequence.size());
    for (Index i = 0; i < sequence.size() && flow < Flow::leave_loop; ++i) {
        const CountedLoop::Step step(counted);
        // What the last iteration leaves stays lazy, and fuses with whatever follows.
        if (i >= lazy_iterations) between_iterations(loop, writes);
        assign(loop.terms[0], sequence.at(i));
        flow = execute(loop.blocks[0]);
    }
    --loops_;
    loop_targets_.pop_back();
    return flow == Flow::leave_function ? flow : Flow::onward;
}

Interpreter::Flow Interpreter::run_while(const Statement& loop) {
    const Index lazy_iterations = is_in_library() ? lazy_iterations_in_library : 1;
    if (!is_in_library()) hoist_invariants(loop, {});
    ++loops_;
    const std::size_t writes = tensors_->writes();
    Flow flow = Flow::onward;
    const CountedLoop::Step uncounted;
    for (Index done = 1; test(loop.terms[0]); ++done) {
        flow = execute(loop.blocks[0]);
        if (flow >= Flow::leave_loop) break;
        if (done >= lazy_iterations) between_iterations(loop, writes);
    }
    --loops_;
    return flow == Flow::leave_function ? flow : Flow::onward;
}

void Interpreter::between_iterations(const Statement& loop, std::size_t writes_at_start) {
    reach(loop);
    if (mode_ == Mode::explain && tensors_->writes() > writes_at_start) throw ValueNeeded({});
    const std::vector<Expr> held = locals().hold_carried(loop);
    // In a context, a later program may ask for a gradient.
    if (scopes_->last_old_node > 0 && remembered_bytes_ < history_bytes_in_context) {
        for (const Expr& x : held) {
            remembered_bytes_ +=
                16 * node_bytes + std::min(dense_bytes(x), history_bytes_in_context);
        }
        if (remembered_bytes_ < history_bytes_in_context) return;
    }
    std::function<std::vector<Expr>()> targets;
    if (has_grad_targets()) targets = [this] { return target_tensors(); };
    locals().forget_history(held, targets, scopes_->last_old_node);
}

}  // namespace eindb::language
