#include "protocol/language/syntax/main_call.h"

#include <string>
#include <utility>

#include "protocol/language/syntax/lexer.h"

namespace eindb::language {
namespace {

/// The last statement at the top level that assigns to `main`, which a `def` does too.
const Statement& binding_of_main(const Block& statements) {
    const Statement* found = nullptr;
    for (const Statement& statement : statements) {
        if (statement.kind == Statement::Kind::assignment && statement.terms[0].is_name("main"))
            found = &statement;
    }
    if (found == nullptr) {
        fail_syntax({}, "a stored program must define what is called, as in 'def main(x):'");
    }
    return *found;
}

}  // namespace

void add_main_call(Syntax& syntax) {
    const Statement& binding = binding_of_main(syntax.statements);
    const Position position = binding.position;
    syntax.main = binding.terms.back().function;
    if (syntax.main == nullptr || !syntax.main->is_bound) {
        fail_syntax(position, "'main' must be a plain def, which shows its parameters");
    }
    for (const Parameter& parameter : syntax.main->parameters) {
        if (!parameter.gathers()) continue;
        fail_syntax(position, fmt::format("'main' must name each argument that it takes, so it "
                                          "cannot gather them in '{:.100}'",
                                          parameter.names[0]));
    }

    const auto name = [&](std::string_view text) {
        return Term{.kind = Term::Kind::name, .position = position, .value = std::string(text)};
    };
    Term spread{.kind = Term::Kind::starred,
                .op = Operator::power,
                .position = position,
                .children = {name(arguments_local)}};
    Term call{.kind = Term::Kind::call,
              .position = position,
              .children = {name("main"), std::move(spread)}};
    syntax.statements.push_back(
        {.kind = Statement::Kind::expression, .position = position, .terms = {std::move(call)}});
}

}  // namespace eindb::language
