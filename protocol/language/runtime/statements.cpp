#include <algorithm>

#include "core/base/job.h"
#include "core/plan/hoist.h"
#include "core/plan/plan.h"
#include "protocol/language/python/text.h"
#include "protocol/language/runtime/interpreter.h"
#include "protocol/language/syntax/analysis.h"
#include "protocol/language/syntax/stack.h"

namespace eindb::language {

Interpreter::Interpreter(const Syntax& syntax, StoredTensors& stored, const RunOptions& options,
                         Mode mode)
    : syntax_(&syntax),
      mode_(mode),
      tensors_(&stored),
      context_(stored, syntax.limits, options.seed),
      budget_(locals_, context_),
      grad_targets_(syntax.grad_targets) {
    for (const auto& [name, value] : options.parameters) locals_.bind(name, value, {});
}

Value Interpreter::run() {
    const Block& statements = syntax_->statements;
    for (std::size_t i = 0; i < statements.size(); ++i) {
        while (!grad_targets_.empty() && grad_targets_.back().last_statement < i) {
            grad_targets_.pop_back();
        }
        const Statement& statement = statements[i];
        if (i + 1 == statements.size() && statement.kind == Statement::Kind::expression) {
            position_ = statement.position;
            return evaluate(statement.terms[0]);
        }
        execute(statement);
    }
    return {};
}

Interpreter::Flow Interpreter::execute(const Block& block) {
    for (const Statement& statement : block) {
        if (const Flow flow = execute(statement); flow != Flow::onward) return flow;
    }
    return Flow::onward;
}

Interpreter::Flow Interpreter::execute(const Statement& statement) {
    position_ = statement.position;
    const Budget::Frame scope(budget_);
    return at_position(statement.position, [&] {
        check_job();
        check_stack(statement.position);
        budget_.measure_if_due();
        return execute_kind(statement);
    });
}

Interpreter::Flow Interpreter::execute_kind(const Statement& statement) {
    const std::vector<Term>& terms = statement.terms;
    if (!statement.lost_change.empty()) {
        warn(statement, [&] {
            return fmt::format(
                "this changes only the loop variable '{:.100}', which nothing then reads; to "
                "change an item, write items[i] or db[name]",
                statement.lost_change);
        });
    }
    switch (statement.kind) {
        case Statement::Kind::expression: discard_value(statement); break;
        case Statement::Kind::assignment: {
            const Value value = evaluate(terms.back());
            for (std::size_t i = 0; i + 1 < terms.size(); ++i) assign(terms[i], value);
            break;
        }
        case Statement::Kind::update: update(terms[0], terms[1]); break;
        case Statement::Kind::assertion: check_assertion(statement); break;
        case Statement::Kind::branch: return take_branch(statement);
        case Statement::Kind::for_loop: run_for(statement); break;
        case Statement::Kind::while_loop: run_while(statement); break;
        case Statement::Kind::break_loop: return Flow::leave_loop;
        case Statement::Kind::continue_loop: return Flow::next_iteration;
        case Statement::Kind::pass: break;
    }
    return Flow::onward;
}

void Interpreter::discard_value(const Statement& statement) {
    const Term& term = statement.terms[0];
    const Value value = evaluate(term);
    if (term.kind == Term::Kind::call && term[0].name() == "sort" && value.get<Expr>() != nullptr) {
        warn(statement, [] {
            return "sort gives a sorted copy, which is dropped here; write x[...] = x.sort()";
        });
    }
}

void Interpreter::warn(const Statement& statement, const std::function<std::string()>& message) {
    constexpr std::size_t most = 8;
    if (warned_.size() == most || std::ranges::find(warned_, &statement) != warned_.end()) return;
    warned_.push_back(&statement);
    warnings_.push_back(fmt::format("line {}: {}", statement.position.line, message()));
}

void Interpreter::check_assertion(const Statement& assertion) {
    if (test(assertion.terms[0])) return;
    if (assertion.terms.size() == 1) fail(ErrorCode::assertion_failed, "the assertion failed");
    throw Error(ErrorCode::assertion_failed, plain_text(evaluate(assertion.terms[1]), context_));
}

Interpreter::Flow Interpreter::take_branch(const Statement& branch) {
    for (std::size_t i = 0; i < branch.blocks.size(); ++i) {
        if (i == branch.terms.size() || test(branch.terms[i])) return execute(branch.blocks[i]);
    }
    return Flow::onward;
}

bool Interpreter::may_become_target(const Term& targets) const {
    bool found = false;
    for_each_target(targets, [&](const Term& target) {
        const std::string& name = root_name(target)->name();
        found = found || std::any_of(grad_targets_.begin(), grad_targets_.end(),
                                     [&](const GradTarget& one) { return one.name == name; });
    });
    return found;
}

void Interpreter::hoist_invariants(const Statement& loop, const Value& items) {
    const std::vector<Locals::Pending> invariants = locals_.invariants(loop, items);
    if (mode_ == Mode::run) {
        Locals::hold_pending(invariants);
    } else if (!invariants.empty()) {
        tensors_->add_to_plan(
            fmt::format("rule '{}' applied, at line {}", hoisting_rule, loop.position.line));
    }
}

// An error ends the whole run, so neither loop need restore its state on one.
void Interpreter::run_for(const Statement& loop) {
    const Sequence sequence = sequence_of(loop.terms[1]);
    if (sequence.size() > 1) hoist_invariants(loop, sequence.source());
    const bool gives_targets = sequence.source().get<Expr>() == nullptr &&
                               sequence.source().bulk().has_tensors &&
                               may_become_target(loop.terms[0]);
    loop_targets_.push_back(gives_targets ? sequence.source() : Value());
    ++loops_;
    const std::size_t writes = tensors_->writes();
    for (Index i = 0; i < sequence.size(); ++i) {
        // What the last iteration leaves stays lazy, and fuses with whatever follows.
        if (i > 0) between_iterations(loop, writes);
        assign(loop.terms[0], sequence.at(i));
        if (execute(loop.blocks[0]) == Flow::leave_loop) break;
    }
    --loops_;
    loop_targets_.pop_back();
}

void Interpreter::run_while(const Statement& loop) {
    hoist_invariants(loop, {});
    ++loops_;
    const std::size_t writes = tensors_->writes();
    while (test(loop.terms[0]) && execute(loop.blocks[0]) != Flow::leave_loop) {
        between_iterations(loop, writes);
    }
    --loops_;
}

void Interpreter::between_iterations(const Statement& loop, std::size_t writes_at_start) {
    position_ = loop.position;
    if (mode_ == Mode::explain && tensors_->writes() > writes_at_start) throw ValueNeeded({});
    locals_.forget_history(locals_.hold_carried(loop), grad_targets_, loop_targets_, *tensors_);
}

}  // namespace eindb::language
