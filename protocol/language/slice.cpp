// The `slice=` of a URL: the grammar of subscripts, with nothing but literals in it.

#include "protocol/language/program.h"
#include "protocol/language/python/numbers.h"
#include "protocol/language/syntax/parser.h"

namespace eindb::language {
namespace {

bool is_none_literal(const Term& term) {
    return (term.kind == Term::Kind::constant && term.value.is_none()) || term.is_name("newaxis");
}

Index integer_literal(const Term& term) {
    const bool is_signed = term.kind == Term::Kind::unary &&
                           (term.op == Operator::negate || term.op == Operator::plus);
    const Term& digits = is_signed ? term[0] : term;
    if (digits.kind != Term::Kind::constant || !as_integer(digits.value) ||
        digits.value.to_scalar().dtype() == DType::boolean) {
        fail_syntax(term.position, "expected an integer, start:stop:step, None or ...");
    }
    return (is_signed ? number_unary(term.op, digits.value) : digits.value).to_index();
}

Subscript subscript_literal(const Term& term) {
    if (is_none_literal(term)) return NewAxis{};
    if (term.value.get<Ellipsis>() != nullptr) return Ellipsis{};
    if (term.kind != Term::Kind::slice) return integer_literal(term);
    const auto bound = [](const Term& part) -> std::optional<Index> {
        if (is_none_literal(part)) return std::nullopt;
        return integer_literal(part);
    };
    return Slice{bound(term[0]), bound(term[1]), bound(term[2])};
}

std::string_view without_brackets(std::string_view text) {
    const bool is_wrapped = (text.starts_with('[') && text.ends_with(']')) ||
                            (text.starts_with('(') && text.ends_with(')') && text != "()");
    return is_wrapped ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

std::vector<Subscript> parse_slice(std::string_view text) {
    try {
        Syntax syntax;
        Parser parser(Lexer::fragment(without_brackets(text), {}), syntax);
        const Term key = parser.subscripts_alone();
        if (parser.saw_comment()) fail_syntax({}, "unexpected '#'");
        if (key.kind != Term::Kind::tuple) return {subscript_literal(key)};
        std::vector<Subscript> subscripts;
        subscripts.reserve(key.children.size());
        for (const Term& item : key.children) subscripts.push_back(subscript_literal(item));
        return subscripts;
    } catch (const Error& error) {
        fail(ErrorCode::syntax_error, "the slice '{:.100}' is not valid: {}", text, error.what());
    }
}

}  // namespace eindb::language
