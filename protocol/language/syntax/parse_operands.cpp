// What operators apply to: literals, displays, calls and subscripts.

#include "protocol/language/syntax/parser.h"

namespace eindb::language {

Term Parser::primary() {
    Term term = atom();
    while (true) {
        if (token_.is("(")) {
            term = call(std::move(term));
        } else if (token_.is("[")) {
            term = wrap(Term::Kind::subscript, advance().position, std::move(term));
            adopt(term, subscripts());
            expect("]");
        } else if (accept(".")) {
            const Token name = expect_name();
            term =
                wrap(Term::Kind::attribute, name.position, std::move(term), std::string(name.text));
        } else {
            return term;
        }
    }
}

Term Parser::atom() {
    const Position position = token_.position;
    if (token_.kind == Token::Kind::string) return strings();
    if (accept("(")) return items(Term::Kind::tuple, position, ")");
    if (accept("[")) return items(Term::Kind::list, position, "]");
    if (accept("{")) return items(Term::Kind::dict, position, "}");
    if (is_identifier(token_)) return make(Term::Kind::name, position, std::string(advance().text));

    Value value;
    if (token_.kind == Token::Kind::number) {
        value = number_value(token_);
    } else if (token_.is("True") || token_.is("False")) {
        value = Scalar::boolean(token_.is("True"));
    } else if (token_.is("...")) {
        value = Ellipsis{};
    } else if (!token_.is("None")) {
        fail_expecting("a value");
    }
    advance();
    return make(Term::Kind::constant, position, std::move(value));
}

Term Parser::items(Term::Kind kind, Position position, std::string_view closer) {
    Term display = make(kind, position);
    while (!token_.is(closer)) {
        Term next = kind == Term::Kind::dict ? entry() : item();
        if (display.children.empty() && next.kind != Term::Kind::starred) {
            if (token_.is("for")) {
                display = comprehension(position, std::move(next));
                break;
            }
            if (kind == Term::Kind::tuple && accept(closer)) return next;
        }
        adopt(display, std::move(next));
        if (!accept(",") && !token_.is(closer)) fail_expecting(fmt::format("',' or '{}'", closer));
    }
    expect(closer);
    return display;
}

Term Parser::entry() {
    const Position position = token_.position;
    if (accept("**")) {
        Term spread = wrap(Term::Kind::starred, position, expression());
        spread.op = Operator::power;
        return spread;
    }
    Term pair = wrap(Term::Kind::entry, position, expression());
    expect(":");
    adopt(pair, expression());
    return pair;
}

// A generator expression is a list like any other comprehension.
Term Parser::comprehension(Position position, Term element) {
    const Nesting nesting(*this);
    Term result = wrap(Term::Kind::comprehension, position, std::move(element));
    while (token_.is("for") || token_.is("if")) {
        const Token keyword = advance();
        const bool is_loop = keyword.is("for");
        Term clause =
            make(is_loop ? Term::Kind::for_clause : Term::Kind::if_clause, keyword.position);
        if (is_loop) {
            adopt(clause, target_list());
            expect("in");
        }
        adopt(clause, logical(Term::Kind::disjunction));
        adopt(result, std::move(clause));
    }
    return result;
}

Term Parser::call(Term callee) {
    advance();
    const Position position = callee.position;
    Term result = wrap(Term::Kind::call, position, std::move(callee));
    bool has_keywords = false;
    while (!token_.is(")")) {
        Term next = argument();
        const bool is_keyword = next.kind == Term::Kind::keyword ||
                                (next.kind == Term::Kind::starred && next.op == Operator::power);
        if (has_keywords && !is_keyword) {
            fail_syntax(next.position, "a positional argument cannot follow a keyword argument");
        }
        has_keywords = is_keyword;
        adopt(result, std::move(next));
        if (!accept(",") && !token_.is(")")) fail_expecting("',' or ')'");
    }
    advance();
    return result;
}

Term Parser::argument() {
    if (token_.is("**")) return entry();
    const Position start = token_.position;
    Term value = item();
    if (value.kind == Term::Kind::name && accept("=")) {
        return wrap(Term::Kind::keyword, start, expression(), std::move(value.value));
    }
    const bool is_generator = token_.is("for") && value.kind != Term::Kind::starred;
    return is_generator ? comprehension(start, std::move(value)) : std::move(value);
}

Term Parser::subscripts_alone() {
    Term key = subscripts();
    if (token_.kind != Token::Kind::end) fail_expecting("',' or the end");
    return key;
}

Term Parser::subscripts() {
    const Position start = token_.position;
    Term first = subscript();
    if (!token_.is(",") && first.kind != Term::Kind::starred) return first;
    Term tuple = wrap(Term::Kind::tuple, start, std::move(first));
    while (accept(",") && (starts_expression(token_) || token_.is(":"))) adopt(tuple, subscript());
    return tuple;
}

Term Parser::subscript() {
    if (token_.is("*")) return item();
    const Position position = token_.position;
    Term start = token_.is(":") ? make(Term::Kind::constant, position) : expression();
    if (!token_.is(":")) return start;
    Term slice = wrap(Term::Kind::slice, position, std::move(start));
    while (slice.children.size() < 3) {
        const bool is_given = accept(":") && starts_expression(token_);
        adopt(slice, is_given ? expression() : make(Term::Kind::constant, position));
    }
    return slice;
}

// Neighbouring strings are one.
Term Parser::strings() {
    Term text = make(Term::Kind::text, token_.position);
    while (token_.kind == Token::Kind::string) {
        StringBody body(token_);
        text_pieces(body, text, false);
        if (!body.text.empty()) fail_syntax(body.position, "an f-string needs '}}' for a '}'");
        advance();
    }
    const bool is_plain = text.children.size() == 1 && text[0].kind == Term::Kind::constant;
    return is_plain ? std::move(text.children[0]) : std::move(text);
}

void Parser::text_pieces(StringBody& body, Term& text, bool in_format) {
    while (true) {
        adopt(text, make(Term::Kind::constant, text.position, body.take_literal(in_format)));
        if (!body.text.starts_with('{')) return;
        field(body, text);
    }
}

void Parser::field(StringBody& body, Term& text) {
    const Nesting nesting(*this);
    body.take(1);
    const Position start = body.position;
    const std::string_view source = body.take_expression();

    Lexer outer_lexer = std::exchange(lexer_, Lexer::fragment(source, start));
    const Token outer_token = advance();
    Term value = expression_list();
    if (token_.kind != Token::Kind::end) fail_expecting("the end of the field");
    lexer_ = std::move(outer_lexer);
    token_ = outer_token;

    std::string conversion;
    if (body.text.starts_with('=')) {
        const std::string_view equals = body.take(body.text.find_first_not_of(' ', 1));
        adopt(text, make(Term::Kind::constant, start, fmt::format("{}{}", source, equals)));
        if (!body.text.starts_with(':')) conversion = "r";
    }
    if (body.text.starts_with("!r") || body.text.starts_with("!s")) conversion = body.take(2)[1];
    Term format = make(Term::Kind::text, body.position);
    if (body.text.starts_with(':')) {
        body.take(1);
        text_pieces(body, format, true);
    }
    if (!body.text.starts_with('}')) fail_syntax(body.position, "expected '}' to close the field");
    body.take(1);

    Term result = wrap(Term::Kind::field, start, std::move(value), std::move(conversion));
    adopt(result, std::move(format));
    adopt(text, std::move(result));
}

}  // namespace eindb::language
