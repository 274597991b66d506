#include "protocol/language/program.h"

#include <algorithm>

#include "core/base/job.h"
#include "core/plan/plan.h"
#include "core/value/tensors_in.h"
#include "protocol/language/namespace.h"
#include "protocol/language/runtime/interpreter.h"
#include "protocol/language/runtime/simulated_tensors.h"
#include "protocol/language/syntax/analysis.h"
#include "protocol/language/syntax/parser.h"

namespace eindb::language {
namespace {

/// `value` in the kinds that a format can write.
Value as_reply(const Value& value) {
    check_job();
    if (const auto* dtype = value.get<DType>()) return std::string(to_string(*dtype));
    if (const auto* list = value.get<List>()) {
        std::vector<Value> items;
        items.reserve(list->items->size());
        for (const Value& item : *list->items) items.push_back(as_reply(item));
        return list_like(*list, std::move(items));
    }
    if (const auto* dict = value.get<Dict>()) {
        auto members = *dict->members;
        for (auto& member : members) member.second = as_reply(member.second);
        return Value::dict(std::move(members));
    }
    if (value.get<WideInteger>() != nullptr) {
        fail(ErrorCode::too_large, "a reply cannot hold {}; use float() or str()",
             value.describe());
    }
    if (value.get<ObjectPtr>() != nullptr) {
        fail(ErrorCode::type_error, "a reply cannot hold {}", value.describe());
    }
    if (value.get<Ellipsis>() != nullptr) fail(ErrorCode::type_error, "a reply cannot hold '...'");
    return value;
}

/// Python reads CRLF and CR as LF, even inside strings.
std::string with_line_feeds(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (!text.substr(i).starts_with("\r\n")) result += text[i] == '\r' ? '\n' : text[i];
    }
    return result;
}

/// In the scopes of the context if there is one, and otherwise in `own`.
Interpreter start(const Syntax& syntax, Scopes& own, StoredTensors& stored,
                  const RunOptions& options, Interpreter::Mode mode) {
    Scopes& scopes = options.context != nullptr ? options.context->begin(stored) : own;
    return {syntax, scopes, stored, options, mode};
}

Value reply_of(Interpreter& interpreter) {
    const Value value = interpreter.run();
    return at_position(interpreter.position(), [&] { return as_reply(value); });
}

}  // namespace

Program Program::parse(std::string_view text, const Limits& limits, const Namespace* context) {
    return parse_then(text, limits, context, nullptr);
}

Program Program::parse_then(std::string_view text, const Limits& limits, const Namespace* context,
                            void (*complete)(Syntax&)) {
    if (text.find('\r') != std::string_view::npos)
        return parse_then(with_line_feeds(text), limits, context, complete);
    auto syntax = std::make_shared<Syntax>();
    syntax->limits = limits;
    Parser parser(Lexer(text), *syntax);
    syntax->statements = parser.program();
    syntax->has_comment = parser.saw_comment();
    if (complete != nullptr) complete(*syntax);
    at_position({}, [&] {
        const Callees callees(*syntax,
                              context != nullptr ? context->describe(*syntax) : Callees::Known{});
        analyse_names(*syntax, callees);
        analyse_grad_targets(*syntax, callees);
        analyse_lost_changes(*syntax);
    });
    if (context != nullptr) {
        std::erase_if(syntax->written_unless_local, [&](const std::string& name) {
            return std::ranges::binary_search(context->locals(), name, {},
                                              &Bindings::value_type::first);
        });
    }
    return Program(std::move(syntax));
}

bool Program::has_comment() const { return syntax_->has_comment; }

bool Program::may_write(const Bindings& parameters) const {
    const auto is_stored = [&](const std::string& name) {
        return std::none_of(parameters.begin(), parameters.end(),
                            [&](const auto& parameter) { return parameter.first == name; });
    };
    const std::vector<std::string>& written = syntax_->written_unless_local;
    return syntax_->writes_by_name || std::any_of(written.begin(), written.end(), is_stored);
}

Outcome Program::run(Catalog& catalog, const RunOptions& options) const {
    StoredTensors stored(catalog);
    Scopes own;
    Outcome outcome = [&]() -> Outcome {
        Interpreter interpreter = start(*syntax_, own, stored, options, Interpreter::Mode::run);
        Value reply = reply_of(interpreter);
        return {std::move(reply), interpreter.position(), interpreter.warnings()};
    }();
    // The interpreter has let go of its memory, which the context may now need.
    if (options.context != nullptr) {
        at_position(outcome.position, [&] { options.context->propose(stored); });
    }
    return outcome;
}

Explanation Program::explain(Catalog& catalog, const RunOptions& options) const {
    SimulatedTensors simulated(catalog);
    Scopes own;
    Interpreter interpreter = start(*syntax_, own, simulated, options, Interpreter::Mode::explain);
    const ForbidComputing forbidden;
    Explanation explanation;
    std::vector<Expr> results;
    std::string heading = "reply:";
    try {
        const Value reply = reply_of(interpreter);
        if (reply.get<Expr>() != nullptr || reply.get<Scalar>() != nullptr) {
            explanation.type = reply.to_tensor().type();
        }
        collect_tensors(reply, results);
        if (results.empty()) heading = "reply: nothing to compute";
    } catch (ValueNeeded& needed) {
        results = std::move(needed.results);
        heading =
            fmt::format("stopped at line {}, which must compute {}", interpreter.position().line,
                        results.empty() ? "one iteration before the next" : "this to go on:");
    }
    at_position(interpreter.position(), [&] { simulated.add_steps(heading, results); });
    explanation.plan = simulated.take_plan();
    return explanation;
}

}  // namespace eindb::language
