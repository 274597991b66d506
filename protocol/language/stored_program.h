#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/language/program.h"

namespace eindb::language {

/// A program that is run by calling its function `main`. It is immutable, and suits any thread.
class StoredProgram {
public:
    struct Parameter {
        std::string name;
        /// As the source spells it; empty if the parameter is required.
        std::optional<std::string> default_text;
    };

    /// Throws as `Program::parse` does, and `syntax_error` unless `main` names all its parameters.
    StoredProgram(std::string_view text, const Limits& limits);

    std::vector<Parameter> parameters() const;
    /// The docstring of `main`, without its indentation.
    std::optional<std::string> description() const;

    /// Its reply is what `main` returns. Run it with the parameters that `bind` gives.
    const Program& program() const { return program_; }

    /// The arguments reach `main` and nothing else, so none can stand in for a stored tensor or a
    /// function. Throws `type_error` unless they are those that it declares.
    Bindings bind(Bindings arguments) const;

private:
    Program program_;
};

}  // namespace eindb::language
