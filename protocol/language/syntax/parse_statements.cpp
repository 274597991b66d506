#include "protocol/language/syntax/parser.h"

namespace eindb::language {

void check_target(const Term& target) {
    if (root_name(target) != nullptr) return;
    if (!target.is_sequence()) {
        fail_syntax(target.position,
                    "only a name, a subscript of one, or a list of such can be "
                    "assigned to; to compare, use ==");
    }
    bool has_star = false;
    for (const Term& item : target.children) {
        const bool is_starred = item.kind == Term::Kind::starred;
        if (is_starred && std::exchange(has_star, true)) {
            fail_syntax(item.position, "only one target can be starred");
        }
        check_target(is_starred ? item[0] : item);
    }
}

Block Parser::program() {
    if (token_.kind == Token::Kind::end) fail_syntax(token_.position, "the program is empty");
    // A program pasted from inside a function keeps its indentation.
    Block statements = block(token_.indent);
    if (token_.kind != Token::Kind::end) {
        fail_syntax(token_.position, "this line is indented less than the first");
    }
    return statements;
}

Block Parser::block(std::size_t indent) {
    Block statements;
    while (token_.kind != Token::Kind::end && token_.indent >= indent) {
        if (token_.indent > indent) {
            fail_syntax(token_.position, "this line's indentation matches no open block");
        }
        if (token_.is("if")) {
            statements.push_back(branch());
        } else if (token_.is("for") || token_.is("while")) {
            statements.push_back(loop());
        } else if (token_.is("def") || token_.is("@")) {
            statements.push_back(definition());
        } else {
            simple_statements(statements);
        }
    }
    return statements;
}

Block Parser::suite(std::size_t header_indent) {
    const Nesting nesting(*this);
    expect(":");
    if (token_.kind != Token::Kind::newline) {
        Block statements;
        simple_statements(statements);
        return statements;
    }
    advance();
    if (token_.kind == Token::Kind::end || token_.indent <= header_indent) {
        fail_expecting("an indented block");
    }
    return block(token_.indent);
}

void Parser::simple_statements(Block& out) {
    do {
        if (accept("import")) {
            import_modules(out);
        } else if (accept("from")) {
            import_members(out);
        } else {
            out.push_back(simple_statement());
        }
    } while (accept(";") && token_.kind != Token::Kind::newline);
    if (token_.kind != Token::Kind::newline) fail_expecting("an operator or the end of the line");
    advance();
}

Statement Parser::simple_statement() {
    charge(sizeof(Statement));
    Statement statement{.position = token_.position};
    if (token_.is("if") || token_.is("for") || token_.is("while") || token_.is("def")) {
        fail_syntax(token_.position, fmt::format("'{}' must start a line", token_.text));
    }
    if (accept("pass")) return statement;
    if (token_.is("break") || token_.is("continue")) {
        if (loops_ == 0) {
            fail_syntax(token_.position, fmt::format("'{}' is outside any loop", token_.text));
        }
        statement.kind =
            advance().is("break") ? Statement::Kind::break_loop : Statement::Kind::continue_loop;
        return statement;
    }
    if (accept("assert")) {
        statement.kind = Statement::Kind::assertion;
        statement.terms.push_back(expression());
        if (accept(",")) statement.terms.push_back(expression());
        return statement;
    }
    if (accept("raise")) return raising(std::move(statement));
    if (accept("return")) {
        if (functions_ == 0) {
            fail_syntax(statement.position,
                        "'return' is outside any function; the last expression is the reply");
        }
        statement.kind = Statement::Kind::return_value;
        statement.terms.push_back(starts_expression(token_)
                                      ? expression_list()
                                      : make(Term::Kind::constant, statement.position));
        return statement;
    }
    Term first = expression_list();
    // This is not a keyword, so that it can still name a tensor.
    if (first.is_name("nonlocal") && is_identifier(token_)) {
        fail_syntax(first.position,
                    "the language has no 'nonlocal'; a function changes nothing outside itself, "
                    "so return the value");
    }
    if (first.kind == Term::Kind::name && accept(":")) {
        expression();
        if (!token_.is("=")) return statement;
    }
    return assignment(std::move(statement), std::move(first));
}

Statement Parser::assignment(Statement statement, Term first) {
    statement.kind = Statement::Kind::expression;
    statement.terms.push_back(std::move(first));
    if (const auto op = peek_operator(Operator::bit_or, Operator::power, "=")) {
        if (root_name(statement.terms[0]) == nullptr) {
            fail_syntax(token_.position, "only a name or a subscript of one can be updated");
        }
        statement.kind = Statement::Kind::update;
        const Position position = advance().position;
        statement.terms.push_back(step(*op, position, expression_list()));
        return statement;
    }
    while (accept("=")) {
        statement.kind = Statement::Kind::assignment;
        check_target(statement.terms.back());
        statement.terms.push_back(expression_list());
    }
    const std::vector<Term>& terms = statement.terms;
    if (terms.size() == 2 && terms[0].kind == Term::Kind::name && terms[1].function != nullptr) {
        charge(terms[0].name().size());
        terms[1].function->name = terms[0].name();
        terms[1].function->is_bound = true;
    }
    return statement;
}

Statement Parser::branch() {
    charge(sizeof(Statement));
    const std::size_t indent = token_.indent;
    Statement statement{.kind = Statement::Kind::branch, .position = advance().position};
    do {
        statement.terms.push_back(expression());
        statement.blocks.push_back(suite(indent));
    } while (token_.indent == indent && accept("elif"));
    if (token_.indent == indent && accept("else")) statement.blocks.push_back(suite(indent));
    return statement;
}

Statement Parser::loop() {
    charge(sizeof(Statement));
    const Token keyword = advance();
    Statement statement{.position = keyword.position};
    if (keyword.is("for")) {
        statement.kind = Statement::Kind::for_loop;
        statement.terms.push_back(target_list());
        expect("in");
        statement.terms.push_back(expression_list());
    } else {
        statement.kind = Statement::Kind::while_loop;
        statement.terms.push_back(expression());
    }
    ++loops_;
    statement.blocks.push_back(suite(keyword.indent));
    --loops_;
    if (token_.indent == keyword.indent && token_.is("else")) {
        fail_syntax(token_.position, "a loop cannot have an 'else'");
    }
    return statement;
}

}  // namespace eindb::language
