// Expressions, from the loosest operator to the tightest.

#include "protocol/language/syntax/parser.h"

namespace eindb::language {

Term Parser::expression_list() {
    const Position start = token_.position;
    Term first = item();
    if (!token_.is(",")) {
        if (first.kind == Term::Kind::starred) fail_expecting("',' after a starred item");
        return first;
    }
    Term tuple = wrap(Term::Kind::tuple, start, std::move(first));
    while (accept(",") && starts_expression(token_)) adopt(tuple, item());
    return tuple;
}

// Unlike `expression_list`, this stops at `in`.
Term Parser::target_list() {
    Term targets = make(Term::Kind::tuple, token_.position);
    bool has_comma = false;
    while (true) {
        const Position start = token_.position;
        adopt(targets, accept("*") ? wrap(Term::Kind::starred, start, primary()) : primary());
        if (!accept(",")) break;
        has_comma = true;
        if (token_.is("in")) break;
    }
    Term target = has_comma ? std::move(targets) : std::move(targets.children[0]);
    check_target(target);
    return target;
}

Term Parser::item() {
    if (!token_.is("*")) return expression();
    const Position star = advance().position;
    Term starred = wrap(Term::Kind::starred, star, expression());
    starred.op = Operator::multiply;
    return starred;
}

Term Parser::expression() {
    const Nesting nesting(*this);
    if (token_.is("lambda")) return lambda();
    Term value = logical(Term::Kind::disjunction);
    if (!token_.is("if")) return value;
    Term conditional = wrap(Term::Kind::conditional, advance().position, std::move(value));
    adopt(conditional, logical(Term::Kind::disjunction));
    expect("else");
    adopt(conditional, expression());
    return conditional;
}

Term Parser::logical(Term::Kind kind) {
    const bool is_or = kind == Term::Kind::disjunction;
    const std::string_view word = is_or ? "or" : "and";
    Term first = is_or ? logical(Term::Kind::conjunction) : negation();
    if (!token_.is(word)) return first;
    Term chain = wrap(kind, token_.position, std::move(first));
    while (accept(word)) adopt(chain, is_or ? logical(Term::Kind::conjunction) : negation());
    return chain;
}

Term Parser::negation() {
    if (!token_.is("not")) return comparison();
    const Nesting nesting(*this);
    const Position position = advance().position;
    Term negated = wrap(Term::Kind::unary, position, negation());
    negated.op = Operator::logical_not;
    return negated;
}

std::optional<Operator> Parser::comparison_operator() {
    if (const auto op = peek_operator(Operator::equal, Operator::greater_equal)) {
        advance();
        return op;
    }
    if (accept("in")) return Operator::in;
    if (accept("is")) return accept("not") ? Operator::is_not : Operator::is;
    if (!accept("not")) return std::nullopt;
    expect("in");
    return Operator::not_in;
}

Term Parser::comparison() {
    Term first = arithmetic(1);
    Position position = token_.position;
    std::optional<Operator> op = comparison_operator();
    if (!op) return first;
    Term chain = wrap(Term::Kind::comparison, position, std::move(first));
    while (op) {
        adopt(chain, step(*op, position, arithmetic(1)));
        position = token_.position;
        op = comparison_operator();
    }
    return chain;
}

Term Parser::arithmetic(int least_precedence) {
    const auto next_operator = [&] {
        const auto op = peek_operator(Operator::bit_or, Operator::matmul);
        return op && traits(*op).precedence >= least_precedence ? op : std::nullopt;
    };
    Term first = factor();
    if (!next_operator()) return first;
    Term chain = wrap(Term::Kind::arithmetic, token_.position, std::move(first));
    while (const std::optional<Operator> op = next_operator()) {
        const Nesting nesting(*this);
        const Position position = advance().position;
        adopt(chain, step(*op, position, arithmetic(traits(*op).precedence + 1)));
    }
    return chain;
}

Term Parser::factor() {
    if (const auto op = peek_operator(Operator::negate, Operator::invert)) {
        const Nesting nesting(*this);
        const Position position = advance().position;
        Term signed_term = wrap(Term::Kind::unary, position, factor());
        signed_term.op = *op;
        return signed_term;
    }
    Term base = primary();
    if (!token_.is("**")) return base;
    const Nesting nesting(*this);
    Term power = wrap(Term::Kind::arithmetic, advance().position, std::move(base));
    adopt(power, step(Operator::power, power.position, factor()));
    return power;
}

Term Parser::step(Operator op, Position position, Term operand) {
    Term result = wrap(Term::Kind::step, position, std::move(operand));
    result.op = op;
    return result;
}

}  // namespace eindb::language
