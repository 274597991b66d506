#include <algorithm>

#include "core/base/job.h"
#include "protocol/language/python/symbols.h"
#include "protocol/language/python/text.h"
#include "protocol/language/runtime/interpreter.h"
#include "protocol/language/runtime/modules.h"
#include "protocol/language/syntax/stack.h"

namespace eindb::language {
namespace {

constexpr std::size_t most_warnings = 8;

}  // namespace

Interpreter::Interpreter(const Syntax& syntax, Scopes& scopes, StoredTensors& stored,
                         const RunOptions& options, Mode mode)
    : syntax_(&syntax),
      mode_(mode),
      tensors_(&stored),
      context_(*this, stored, syntax.limits, options.seed),
      scopes_(&scopes),
      frames_{{.syntax = &syntax, .grad_targets = syntax.grad_targets}},
      budget_(scopes, context_) {
    for (const auto& [name, value] : options.parameters) locals().bind(name, value, {});
}

Interpreter& Interpreter::of(const Call& call) {
    return *dynamic_cast<CallingContext&>(call.environment()).interpreter;
}

Value Interpreter::run() {
    try {
        Value result = run_statements();
        if (mode_ == Mode::run) {
            for (std::string& warning : context_.saved().warnings()) {
                if (warnings_.size() < most_warnings) warnings_.push_back(std::move(warning));
            }
        }
        return result;
    } catch (const Error& error) {
        if (raised_ == error.what()) throw RaisedError(with_calls(error), raised_->size());
        throw with_calls(error);
    }
}

Value Interpreter::run_statements() {
    const Block& statements = syntax_->statements;
    for (std::size_t i = 0; i < statements.size(); ++i) {
        drop_targets_before(i);
        const Statement& statement = statements[i];
        if (i + 1 == statements.size() && statement.kind == Statement::Kind::expression) {
            reach(statement);
            return at_position(statement.position, [&] { return run_expression(statement); });
        }
        execute(statement);
    }
    return {};
}

void Interpreter::reach(const Statement& statement) {
    if (frame().syntax == syntax_) position_ = statement.position;
}

Interpreter::Flow Interpreter::execute(const Block& block) {
    for (const Statement& statement : block) {
        if (const Flow flow = execute(statement); flow != Flow::onward) return flow;
    }
    return Flow::onward;
}

Interpreter::Flow Interpreter::execute(const Statement& statement) {
    reach(statement);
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
            if (statement.loses_parameter) {
                return fmt::format(
                    "this changes only the function's own '{:.100}', which nothing then reads; "
                    "return it",
                    statement.lost_change);
            }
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
        case Statement::Kind::for_loop: return run_for(statement);
        case Statement::Kind::while_loop: return run_while(statement);
        case Statement::Kind::return_value:
            frame().result = evaluate(terms[0]);
            return Flow::leave_function;
        case Statement::Kind::raise_error:
            raise(statement.error, plain_text(evaluate(terms[0]), context_));
        case Statement::Kind::break_loop: return Flow::leave_loop;
        case Statement::Kind::continue_loop: return Flow::next_iteration;
        case Statement::Kind::pass: break;
    }
    return Flow::onward;
}

Value Interpreter::run_expression(const Statement& statement) {
    const Term& term = statement.terms[0];
    Value value = evaluate_operand(term);
    const auto* named = object_as<Symbol>(value);
    if (named != nullptr && is_operation(named->name)) {
        throw Error(ErrorCode::type_error,
                    fmt::format("'{0}' is an operation; call it, as in {0}(...)", named->name),
                    term.position);
    }
    if (statement.written_argument == nullptr || !frame().called_operation) return value;
    write_whole(*statement.written_argument, value);
    return {};
}

void Interpreter::discard_value(const Statement& statement) {
    const Term& term = statement.terms[0];
    const Value value = run_expression(statement);
    if (term.kind != Term::Kind::call || value.get<Expr>() == nullptr) return;
    // NumPy can do these in place.
    const std::string_view name = callee_name(term);
    if (name == "sort") {
        warn(statement, [] {
            return "sort gives a sorted copy, which is dropped here; write x[...] = x.sort()";
        });
    } else if (name == "nan_to_num" || name == "resize") {
        warn(statement, [&] {
            return fmt::format("{} gives a changed copy, which is dropped here; assign it", name);
        });
    }
}

void Interpreter::warn(const Statement& statement, const std::function<std::string()>& message) {
    if (frame().syntax != syntax_) return;
    if (warned_.size() == most_warnings || std::ranges::find(warned_, &statement) != warned_.end())
        return;
    warned_.push_back(&statement);
    warnings_.push_back(fmt::format("line {}: {}", statement.position.line, message()));
}

void Interpreter::raise(ErrorCode code, const std::string& message) {
    if (frame().syntax == syntax_) raised_ = message;
    throw Error(code, message);
}

void Interpreter::check_assertion(const Statement& assertion) {
    if (test(assertion.terms[0])) return;
    if (assertion.terms.size() == 1) raise(ErrorCode::assertion_failed, "the assertion failed");
    raise(ErrorCode::assertion_failed, plain_text(evaluate(assertion.terms[1]), context_));
}

Interpreter::Flow Interpreter::take_branch(const Statement& branch) {
    for (std::size_t i = 0; i < branch.blocks.size(); ++i) {
        if (i == branch.terms.size() || test(branch.terms[i])) return execute(branch.blocks[i]);
    }
    return Flow::onward;
}

}  // namespace eindb::language
