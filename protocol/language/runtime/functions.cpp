// Making functions, calling them, and finding the names that they see.

#include <algorithm>

#include "protocol/language/runtime/interpreter.h"
#include "protocol/language/runtime/library.h"

namespace eindb::language {
namespace {

constexpr std::size_t max_call_depth = 256;

/// Enough of both ends of a long chain of calls to see where it starts and what repeats.
std::string joined_calls(std::vector<std::string> calls) {
    constexpr std::ptrdiff_t kept = 4;
    if (const std::ptrdiff_t more = std::ssize(calls) - 2 * kept; more > 1) {
        calls.erase(calls.begin() + kept + 1, calls.end() - kept);
        calls[kept] = fmt::format("{} more calls", more);
    }
    std::string text;
    for (const std::string& call : calls) text.append(text.empty() ? " (" : "; ").append(call);
    return text.empty() ? text : text + ")";
}

}  // namespace

Interpreter::Binding Interpreter::find_binding(const std::string& name) {
    bool is_own = true;
    for (Scope* scope = frame().scope.get(); scope != nullptr; scope = scope->parent.get()) {
        if (Locals::Local* local = scope->locals.find(name)) return {local, is_own};
        if (scope->function == nullptr) continue;
        if (std::ranges::binary_search(scope->function->locals, name)) return {.is_unbound = true};
        is_own = false;
    }
    if (is_in_library()) return {};
    return {scopes_->top_level().find(name), is_own};
}

const Value* Interpreter::find_value(const std::string& name) {
    if (const Locals::Local* local = find_binding(name).local) return &local->value;
    return is_in_library() ? library_helper(name) : nullptr;
}

Locals& Interpreter::locals() {
    return frame().scope ? frame().scope->locals : scopes_->top_level();
}

Value Interpreter::make_function(const Term& function) {
    std::vector<Value> defaults;
    defaults.reserve(function.children.size());
    for (const Term& one : function.children) defaults.push_back(evaluate(one));
    budget_.add_to_locals(sizeof(Closure) +
                          function.function->parameters.size() * sizeof(Parameter));
    return ObjectPtr(std::make_shared<Closure>(frame().syntax->shared_from_this(),
                                               *function.function, std::move(defaults),
                                               frame().scope));
}

Value Interpreter::call_closure(const Closure& function, Arguments arguments) {
    const Call bound = [&] {
        try {
            return Call(function.signature.bind(std::move(arguments)), context_);
        } catch (const Error& error) {
            fail(error.code(), "{:.100}: {}", function.definition->name, error.what());
        }
    }();
    return run_body(function, bound);
}

// An error ends the whole run, and leaves the frames for `with_calls` to describe.
Value Interpreter::run_body(const Closure& function, const Call& arguments) {
    if (frames_.size() > max_call_depth) {
        fail(ErrorCode::too_large, "calls may be nested at most {} deep; use a loop",
             max_call_depth);
    }
    const Definition& definition = *function.definition;
    const Position call_position = position_;
    const bool is_tracked = has_grad_targets();
    frames_.push_back({.syntax = function.syntax.get(),
                       .function = &definition,
                       .scope = scopes_->open(function.scope, &definition),
                       .callers_have_targets = is_tracked});
    if (syntax_->differentiates) frame().grad_targets = definition.grad_targets_with_result;
    for (std::size_t i = 0; i < definition.parameters.size(); ++i) {
        locals().bind(definition.parameters[i].names[0], arguments[i], position_);
    }
    for (std::size_t i = 0; i < definition.body.size(); ++i) {
        drop_targets_before(i);
        if (execute(definition.body[i]) == Flow::leave_function) break;
    }
    Value result = std::move(frame().result);
    scopes_->close(std::move(frame().scope), result);
    frames_.pop_back();
    position_ = call_position;
    return result;
}

Error Interpreter::with_calls(const Error& error) const {
    // Lines of the library, or of an earlier program, mean nothing to this one's author.
    std::optional<Position> position = error.position();
    bool is_located = frames_.back().syntax == syntax_;
    std::vector<std::string> calls;
    for (std::size_t depth = frames_.size() - 1; depth > 0; --depth) {
        const Frame& caller = frames_[depth - 1];
        const bool is_known = caller.syntax == syntax_;
        if (is_known && !std::exchange(is_located, true)) position = caller.call_position;
        if (frames_[depth].syntax->is_library) continue;
        if (depth == 1 && frames_[depth].function == syntax_->main) continue;
        calls.push_back(fmt::format("in '{:.100}'", frames_[depth].function->name));
        if (is_known) calls.back() += fmt::format(", called at line {}", caller.call_position.line);
    }
    return {error.code(), error.what() + joined_calls(std::move(calls)), position};
}

}  // namespace eindb::language
