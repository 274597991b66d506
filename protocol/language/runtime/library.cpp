// Reads the library's files. Their top level is never run: it holds only a heading, imports,
// constants and definitions, whose decorators say how to register them.

#include "protocol/language/runtime/library.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/axes.h"
#include "core/base/job.h"
#include "protocol/language/labels/functions.h"
#include "protocol/language/python/builtins.h"
#include "protocol/language/python/numbers.h"
#include "protocol/language/runtime/interpreter.h"
#include "protocol/language/syntax/analysis.h"
#include "protocol/language/syntax/parser.h"

namespace eindb::language {
namespace {

/// Requests share these values, so none may be a tensor.
Value literal_value(const Term& term) {
    std::vector<Value> items;
    switch (term.kind) {
        case Term::Kind::constant: return term.value;
        case Term::Kind::name:
        case Term::Kind::attribute:
            if (std::optional<Value> constant = find_constant(term.name())) return *constant;
            break;
        case Term::Kind::unary: return number_unary(term.op, literal_value(term[0]));
        case Term::Kind::arithmetic: {
            Value result = literal_value(term[0]);
            for (const Term& step : std::span(term.children).subspan(1)) {
                result = number_arithmetic(step.op, result, literal_value(step[0]));
            }
            return result;
        }
        case Term::Kind::list:
        case Term::Kind::tuple:
            for (const Term& item : term.children) items.push_back(literal_value(item));
            return term.kind == Term::Kind::list ? Value::list(items) : Value::tuple(items);
        case Term::Kind::dict: {
            Value dict = Value::dict({});
            for (const Term& entry : term.children) {
                dict.get_mutable<Dict>()->exchange(literal_value(entry[0]),
                                                   literal_value(entry[1]));
            }
            return dict;
        }
        default: break;
    }
    fail_syntax(term.position, "expected a literal");
}

/// The first paragraph of the docstring that starts `body`, on one line.
std::string docstring(const Block& body) {
    const Statement& first = body.front();
    if (first.kind != Statement::Kind::expression || !first.terms[0].value.get<std::string>()) {
        fail_syntax(first.position, "expected a docstring");
    }
    const std::string& whole = first.terms[0].value.to_text();
    std::string text;
    for (const char c : whole.substr(0, whole.find("\n\n"))) {
        const bool is_blank = c == ' ' || c == '\n';
        if (!is_blank || (!text.empty() && text.back() != ' ')) text += is_blank ? ' ' : c;
    }
    if (text.ends_with(' ')) text.pop_back();
    return text;
}

void decorate(Operation& operation, const Term& decorator) {
    if (decorator.is_name("differentiable")) {
        operation.differentiable = true;
    } else if (decorator.is_name("property")) {
        operation.is_property = true;
    } else if (decorator.is_name("several")) {
        operation.gives = Gives::several;
    } else if (decorator.is_name("pieces")) {
        operation.gives = Gives::pieces;
    } else if (decorator.is_name("other")) {
        operation.gives = Gives::other;
    } else if (decorator.kind == Term::Kind::call && decorator[0].is_name("named") &&
               decorator.children.size() > 1) {
        operation.name = decorator[1].value.to_text();
        for (const Term& alias : std::span(decorator.children).subspan(2)) {
            operation.aliases.push_back(alias.value.to_text());
        }
    } else {
        fail_syntax(decorator.position, "there is no such decorator");
    }
}

class Library {
public:
    std::vector<Function> functions;
    std::unordered_map<std::string, Value> helpers;

    Library() {
        // The request that happens to come first must not be able to cancel this.
        const Job::Scope no_job(nullptr);
        for (const LibraryFile& file : library_files()) {
            try {
                read(file.content);
            } catch (const Error& error) {
                fail(ErrorCode::internal, "internal error: line {} of the library's {}: {}",
                     error.position().value_or(Position{}).line, file.name, error.what());
            }
        }
    }

private:
    void read(std::string_view text) {
        const auto syntax = std::make_shared<Syntax>();
        syntax->is_library = true;
        syntax->statements = Parser(Lexer(text), *syntax).program();
        analyse_names(*syntax, Callees(*syntax, {}));
        title_ = docstring(syntax->statements);
        if (title_.ends_with('.')) title_.pop_back();
        for (const Statement& statement : std::span(syntax->statements).subspan(1)) {
            if (statement.kind != Statement::Kind::assignment || statement.terms.size() != 2 ||
                statement.terms[0].kind != Term::Kind::name) {
                fail_syntax(statement.position, "expected a definition");
            }
            at_position(statement.position,
                        [&] { define(syntax, statement.terms[0].name(), statement.terms[1]); });
        }
    }

    void define(const std::shared_ptr<Syntax>& syntax, const std::string& name, const Term& value) {
        if (name == "np" || name == "math") return;
        Operation operation{.name = name};
        const Term* term = &value;
        for (; term->kind == Term::Kind::call && term->children.size() == 2; term = &(*term)[1]) {
            decorate(operation, (*term)[0]);
        }
        if (term->function == nullptr) return add_helper(name, literal_value(value));

        std::vector<Value> defaults;
        defaults.reserve(term->children.size());
        for (const Term& one : term->children) defaults.push_back(literal_value(one));
        const auto closure = std::make_shared<Closure>(syntax, *term->function, defaults, nullptr);
        if (name.starts_with('_')) add_helper(name, ObjectPtr(closure));
        if (operation.name.starts_with('_')) return;

        operation.summary = docstring(term->function->body);
        const bool is_seeded =
            std::ranges::any_of(term->function->parameters, [](const Parameter& one) {
                return one.names[0] == "seed" && one.kind == Parameter::Kind::keyword;
            });
        operation.run = [closure, is_seeded](const Call& call) {
            const auto run = [&] { return Interpreter::of(call).run_body(*closure, call); };
            if (!is_seeded || call["seed"].is_none()) return run();
            return Context::of(call).with_seed(seed_from(call["seed"]), run);
        };
        functions.push_back({std::move(operation), closure->signature, title_});
    }

    void add_helper(const std::string& name, Value value) {
        if (!name.starts_with('_') || !helpers.emplace(name, std::move(value)).second) {
            fail(ErrorCode::internal, "'{}' needs a name of its own that starts with _", name);
        }
    }

    /// The heading of the file being read.
    std::string title_;
};

const Library& library() {
    static const Library instance;
    return instance;
}

}  // namespace

const Registry& operations() {
    static const Registry instance(registry(),
                                   joined(label_functions().functions(), library().functions));
    return instance;
}

const Value* library_helper(const std::string& name) {
    if (!name.starts_with('_')) return nullptr;
    const auto found = library().helpers.find(name);
    return found == library().helpers.end() ? nullptr : &found->second;
}

}  // namespace eindb::language
