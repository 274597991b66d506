// `def`, `lambda`, `raise` and `import`. A `def` and an `import` become assignments.

#include <algorithm>
#include <array>
#include <set>

#include "protocol/language/python/symbols.h"
#include "protocol/language/syntax/parser.h"

namespace eindb::language {
namespace {

/// Binding a call's keywords takes time in the square of this.
constexpr std::size_t max_parameters = 255;

struct Exception {
    std::string_view name;
    ErrorCode code;
};

constexpr auto exceptions = std::to_array<Exception>({
    {"ValueError", ErrorCode::bad_request},
    {"TypeError", ErrorCode::type_error},
    {"IndexError", ErrorCode::index_error},
    {"KeyError", ErrorCode::index_error},
    {"AxisError", ErrorCode::index_error},
    {"ShapeError", ErrorCode::shape_mismatch},
    {"ZeroDivisionError", ErrorCode::division_by_zero},
    {"FloatingPointError", ErrorCode::non_finite},
    {"LinAlgError", ErrorCode::singular_matrix},
    {"OverflowError", ErrorCode::too_large},
    {"MemoryError", ErrorCode::too_large},
    {"AssertionError", ErrorCode::assertion_failed},
    {"NotImplementedError", ErrorCode::bad_request},
    {"RuntimeError", ErrorCode::bad_request},
    {"Exception", ErrorCode::bad_request},
});

ErrorCode code_of_exception(std::string_view name, Position position) {
    const auto* found = std::ranges::find(exceptions, name, &Exception::name);
    if (found != exceptions.end()) return found->code;
    std::string choices;
    for (const Exception& one : exceptions) choices.append(", ").append(one.name);
    fail_syntax(position,
                fmt::format("'{:.100}' cannot be raised; there are {}", name, choices.substr(2)));
}

Value imported_module(const std::string& name, Position position) {
    if (std::optional<Value> module = find_import(name)) return std::move(*module);
    fail_syntax(position,
                fmt::format("'{:.100}' cannot be imported; there are numpy, numpy.linalg, "
                            "numpy.fft, numpy.random, numpy.lib.stride_tricks and math",
                            name));
}

}  // namespace

Statement Parser::binding(const Token& name, Term value) {
    charge(sizeof(Statement));
    Statement statement{.kind = Statement::Kind::assignment, .position = name.position};
    statement.terms.push_back(make(Term::Kind::name, name.position, std::string(name.text)));
    statement.terms.push_back(std::move(value));
    return statement;
}

Statement Parser::definition() {
    const std::size_t indent = token_.indent;
    std::vector<Term> decorators;
    while (accept("@")) {
        decorators.push_back(expression());
        if (token_.kind != Token::Kind::newline) fail_expecting("the end of the line");
        advance();
    }
    if (token_.indent != indent) fail_syntax(token_.position, "expected 'def' under its decorator");
    Term function = make(Term::Kind::function, expect("def").position);
    const Token name = expect_name();
    Definition defined{.name = std::string(name.text), .is_bound = decorators.empty()};
    expect("(");
    defined.parameters = parameters(function, ")");
    expect(")");
    if (accept("->")) expression();

    const std::size_t outer_loops = std::exchange(loops_, 0);
    ++functions_;
    defined.body = suite(indent);
    --functions_;
    loops_ = outer_loops;
    function.function = &syntax_->definitions.emplace_back(std::move(defined));

    for (; !decorators.empty(); decorators.pop_back()) {
        const Position position = decorators.back().position;
        Term call = wrap(Term::Kind::call, position, std::move(decorators.back()));
        adopt(call, std::exchange(function, {}));
        function = std::move(call);
    }
    return binding(name, std::move(function));
}

Term Parser::lambda() {
    Term function = make(Term::Kind::function, advance().position);
    Definition defined{.name = "lambda", .parameters = parameters(function, ":")};
    expect(":");
    Statement body{.kind = Statement::Kind::return_value, .position = token_.position};
    body.terms.push_back(expression());
    function.depth = std::max(function.depth, body.terms[0].depth);
    defined.body.push_back(std::move(body));
    charge(sizeof(Statement));
    function.function = &syntax_->definitions.emplace_back(std::move(defined));
    return function;
}

std::vector<Parameter> Parser::parameters(Term& function, std::string_view closer) {
    using Kind = Parameter::Kind;
    charge(sizeof(Definition));
    std::vector<Parameter> result;
    std::set<std::string> names;
    Kind next = Kind::positional;
    while (!token_.is(closer)) {
        const Position position = token_.position;
        if (result.size() == max_parameters) {
            throw Error(ErrorCode::too_large,
                        fmt::format("a function may have at most {} parameters", max_parameters),
                        position);
        }
        if (next == Kind::other_keywords) fail_syntax(position, "nothing can follow **");
        Kind kind = next;
        if (accept("**")) {
            kind = next = Kind::other_keywords;
        } else if (next == Kind::positional && accept("*")) {
            kind = Kind::variadic;
            next = Kind::keyword;
        }
        const bool is_marker = kind == Kind::variadic ? token_.is(",") : accept("/");
        if (!is_marker) {
            Parameter added = parameter(function, kind, closer == ")");
            if (!names.insert(added.names[0]).second) {
                fail_syntax(position, fmt::format("two parameters are named '{}'", added.names[0]));
            }
            if (kind == Kind::positional && added.default_text.empty() &&
                !function.children.empty()) {
                fail_syntax(position, "a parameter without a default cannot follow one with one");
            }
            result.push_back(std::move(added));
        }
        if (!accept(",") && !token_.is(closer)) fail_expecting(fmt::format("',' or '{}'", closer));
    }
    return result;
}

Parameter Parser::parameter(Term& function, Parameter::Kind kind, bool may_be_annotated) {
    Parameter result{.names = {std::string(expect_name().text)}, .kind = kind};
    if (may_be_annotated && accept(":")) expression();
    if (!result.gathers() && accept("=")) {
        const char* const start = token_.text.data();
        adopt(function, expression());
        result.default_text.assign(start, end_of_last_token_);
    }
    charge(2 * (sizeof(Parameter) + result.names[0].size()) + result.default_text.size());
    return result;
}

Statement Parser::raising(Statement statement) {
    const Position position = token_.position;
    const std::string path = dotted_name();
    const std::string name = path.substr(path.rfind('.') + 1);
    statement.kind = Statement::Kind::raise_error;
    statement.error = code_of_exception(name, position);
    const bool is_called = accept("(");
    const bool has_message = is_called && !token_.is(")");
    statement.terms.push_back(has_message ? expression()
                                          : make(Term::Kind::constant, position, name));
    if (has_message) accept(",");
    if (is_called) expect(")");
    return statement;
}

std::string Parser::dotted_name() {
    std::string name(expect_name().text);
    while (accept(".")) name.append(".").append(expect_name().text);
    return name;
}

void Parser::import_modules(Block& out) {
    do {
        Token name = token_;
        Value module = imported_module(dotted_name(), name.position);
        if (accept("as")) {
            name = expect_name();
        } else {
            module = imported_module(std::string(name.text), name.position);
        }
        syntax_->imported.emplace(name.text);
        out.push_back(binding(name, make(Term::Kind::constant, name.position, std::move(module))));
    } while (accept(","));
}

void Parser::import_members(Block& out) {
    const Position position = token_.position;
    const std::string path = dotted_name();
    const Value module = imported_module(path, position);
    expect("import");
    if (accept("*")) {
        // All of NumPy's names are there already.
        if (path == "math") fail_syntax(position, "name what to import from math");
        out.push_back({.position = position});
        return;
    }
    const bool is_enclosed = accept("(");
    do {
        if (is_enclosed && token_.is(")")) break;
        const Token member = expect_name();
        const Token name = accept("as") ? expect_name() : member;
        syntax_->imported.emplace(name.text);
        out.push_back(binding(
            name, wrap(Term::Kind::attribute, member.position,
                       make(Term::Kind::constant, position, module), std::string(member.text))));
    } while (accept(","));
    if (is_enclosed) expect(")");
}

}  // namespace eindb::language
