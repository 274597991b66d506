#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "protocol/language/syntax/lexer.h"
#include "protocol/language/syntax/literals.h"
#include "protocol/language/syntax/syntax.h"

namespace eindb::language {

/// Recursive descent over Python's grammar. The nesting limit bounds both its own recursion and
/// the depth of the tree that it builds.
class Parser {
public:
    /// `syntax` gives the limits, and takes the memory that the tree needs.
    Parser(Lexer lexer, Syntax& syntax);

    /// Each reads all of the text.
    Block program();
    Term subscripts_alone();

    bool saw_comment() const { return lexer_.saw_comment(); }

private:
    /// Counts one level of nesting while it lives.
    class Nesting {
    public:
        explicit Nesting(Parser& parser);
        ~Nesting() { --parser_->nesting_; }
        Nesting(const Nesting&) = delete;
        Nesting& operator=(const Nesting&) = delete;

    private:
        Parser* parser_;
    };

    // Tokens and terms: parser.cpp.
    Token advance();
    bool accept(std::string_view text);
    Token expect(std::string_view text);
    Token expect_name();
    std::optional<Operator> peek_operator(Operator first, Operator last,
                                          std::string_view suffix = "") const;
    [[noreturn]] void fail_expecting(std::string_view what) const;
    void check_depth(std::size_t depth, Position position) const;
    void charge(std::size_t bytes);
    Term make(Term::Kind kind, Position position, Value value = {});
    Term wrap(Term::Kind kind, Position position, Term child, Value value = {});
    void adopt(Term& parent, Term child);

    // Statements: parse_statements.cpp.
    Block block(std::size_t indent);
    Block suite(std::size_t header_indent);
    void simple_statements(Block& out);
    Statement simple_statement();
    Statement assignment(Statement statement, Term first);
    Statement branch();
    Statement loop();

    // Functions and modules: parse_functions.cpp.
    Statement binding(const Token& name, Term value);
    Statement definition();
    Term lambda();
    /// These add the defaults to `function`.
    std::vector<Parameter> parameters(Term& function, std::string_view closer);
    Parameter parameter(Term& function, Parameter::Kind kind, bool may_be_annotated);
    Statement raising(Statement statement);
    std::string dotted_name();
    void import_modules(Block& out);
    void import_members(Block& out);

    // Operators: parse_expressions.cpp.
    Term expression_list();
    Term target_list();
    Term item();
    Term expression();
    Term logical(Term::Kind kind);
    Term negation();
    Term comparison();
    std::optional<Operator> comparison_operator();
    Term arithmetic(int least_precedence);
    Term factor();
    Term step(Operator op, Position position, Term operand);

    // Operands: parse_operands.cpp.
    Term primary();
    Term atom();
    Term items(Term::Kind kind, Position position, std::string_view closer);
    Term entry();
    Term comprehension(Position position, Term element);
    Term call(Term callee);
    Term argument();
    Term subscripts();
    Term subscript();
    Term strings();
    void text_pieces(StringBody& body, Term& text, bool in_format);
    void field(StringBody& body, Term& text);

    Lexer lexer_;
    Token token_;
    const char* end_of_last_token_ = nullptr;
    Syntax* syntax_;
    std::size_t nesting_ = 0;
    std::size_t loops_ = 0;
    std::size_t functions_ = 0;
    std::size_t bytes_ = 0;
};

/// Whether `token` is a name rather than one of Python's keywords.
bool is_identifier(const Token& token);
bool starts_expression(const Token& token);

/// Throws `syntax_error` unless a value can be assigned to `target`.
void check_target(const Term& target);

}  // namespace eindb::language
