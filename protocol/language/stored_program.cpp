#include "protocol/language/stored_program.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "protocol/language/syntax/main_call.h"

namespace eindb::language {

StoredProgram::StoredProgram(std::string_view text, const Limits& limits)
    : program_(Program::parse_then(text, limits, nullptr, add_main_call)) {}

std::vector<StoredProgram::Parameter> StoredProgram::parameters() const {
    std::vector<Parameter> result;
    for (const auto& one : program_.syntax_->main->parameters) {
        result.push_back({one.names[0], std::nullopt});
        if (!one.default_text.empty()) result.back().default_text = one.default_text;
    }
    return result;
}

std::optional<std::string> StoredProgram::description() const {
    const Block& body = program_.syntax_->main->body;
    if (body.empty() || body[0].kind != Statement::Kind::expression) return std::nullopt;
    const Term& first = body[0].terms[0];
    if (first.kind != Term::Kind::constant || first.value.get<std::string>() == nullptr)
        return std::nullopt;

    std::string text;
    std::istringstream lines(first.value.to_text());
    for (std::string line; std::getline(lines, line);) {
        text.append(text.empty() ? "" : "\n").append(line.erase(0, line.find_first_not_of(" \t")));
    }
    return text.erase(text.find_last_not_of('\n') + 1);
}

Bindings StoredProgram::bind(Bindings arguments) const {
    // The call checks them too, but only after the statements before it have run.
    Signature(program_.syntax_->main->parameters).bind({.positional = {}, .keywords = arguments});
    return {{std::string(arguments_local), Value::dict(std::move(arguments))}};
}

}  // namespace eindb::language
