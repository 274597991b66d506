#include "protocol/language/syntax/parser.h"

#include <algorithm>
#include <array>

#include "core/base/job.h"
#include "protocol/language/syntax/stack.h"

namespace eindb::language {
namespace {

constexpr auto our_keywords = std::to_array<std::string_view>(
    {"and", "assert", "break", "continue", "def",    "elif", "else",   "False",
     "for", "from",   "if",    "import",   "in",     "is",   "lambda", "None",
     "not", "or",     "pass",  "raise",    "return", "True", "while"});

struct MissingKeyword {
    std::string_view word;
    std::string_view advice;
};

constexpr auto missing_keywords = std::to_array<MissingKeyword>({
    {"class", ""},
    {"del", "; drop(name) removes a stored tensor"},
    {"global", "; a function changes nothing outside itself, so return the value"},
    {"try", ""},
    {"with", ""},
    {"yield", ""},
});

const MissingKeyword* find_missing_keyword(const Token& token) {
    const auto* found = std::find_if(missing_keywords.begin(), missing_keywords.end(),
                                     [&](const MissingKeyword& one) { return token.is(one.word); });
    return found == missing_keywords.end() ? nullptr : found;
}

std::string describe_token(const Token& token) {
    switch (token.kind) {
        case Token::Kind::newline: return "the end of the line";
        case Token::Kind::end: return "the end";
        case Token::Kind::string: return "a string";
        default: return fmt::format("'{:.40}'", token.text);
    }
}

/// Terms that only group the parts of their parent are not a level of their own.
bool is_level(Term::Kind kind) {
    return kind != Term::Kind::step && kind != Term::Kind::entry && kind != Term::Kind::keyword;
}

}  // namespace

bool is_identifier(const Token& token) {
    return token.kind == Token::Kind::word && find_missing_keyword(token) == nullptr &&
           std::find(our_keywords.begin(), our_keywords.end(), token.text) == our_keywords.end();
}

bool starts_expression(const Token& token) {
    if (token.kind == Token::Kind::symbol) {
        return token.is("(") || token.is("[") || token.is("{") || token.is("-") || token.is("+") ||
               token.is("~") || token.is("*") || token.is("...");
    }
    return token.kind == Token::Kind::number || token.kind == Token::Kind::string ||
           is_identifier(token) || token.is("not") || token.is("lambda") || token.is("None") ||
           token.is("True") || token.is("False");
}

Parser::Nesting::Nesting(Parser& parser) : parser_(&parser) {
    parser.check_depth(parser.nesting_ + 1, parser.token_.position);
    check_stack(parser.token_.position);
    ++parser.nesting_;
}

Parser::Parser(Lexer lexer, Syntax& syntax)
    : lexer_(std::move(lexer)), token_(lexer_.next()), syntax_(&syntax) {}

Token Parser::advance() {
    end_of_last_token_ = token_.text.data() + token_.text.size();
    return std::exchange(token_, lexer_.next());
}

bool Parser::accept(std::string_view text) {
    if (!token_.is(text)) return false;
    advance();
    return true;
}

Token Parser::expect(std::string_view text) {
    if (!token_.is(text)) fail_expecting(fmt::format("'{}'", text));
    return advance();
}

Token Parser::expect_name() {
    if (!is_identifier(token_)) fail_expecting("a name");
    return advance();
}

std::optional<Operator> Parser::peek_operator(Operator first, Operator last,
                                              std::string_view suffix) const {
    if (token_.kind != Token::Kind::symbol || !token_.text.ends_with(suffix)) return std::nullopt;
    const std::string_view symbol = token_.text.substr(0, token_.text.size() - suffix.size());
    for (int number = static_cast<int>(first); number <= static_cast<int>(last); ++number) {
        const auto op = static_cast<Operator>(number);
        if (traits(op).symbol == symbol) return op;
    }
    return std::nullopt;
}

void Parser::fail_expecting(std::string_view what) const {
    if (const MissingKeyword* missing = find_missing_keyword(token_)) {
        fail_syntax(token_.position,
                    fmt::format("the language has no '{}'{}", missing->word, missing->advice));
    }
    fail_syntax(token_.position,
                fmt::format("expected {}, but found {}", what, describe_token(token_)));
}

void Parser::check_depth(std::size_t depth, Position position) const {
    constexpr std::size_t deepest_tree = 1000;
    const std::size_t limit = std::min(syntax_->limits.nesting, deepest_tree);
    if (depth > limit) {
        throw Error(ErrorCode::too_large,
                    fmt::format("the program is nested more than {} deep; name its parts", limit),
                    position);
    }
}

void Parser::charge(std::size_t bytes) {
    // The first piece is free, so that ordinary programs never wait for the accountant.
    constexpr std::size_t piece = std::size_t{1} << 20U;
    if (syntax_->is_library) return;
    bytes_ += bytes;
    syntax_->unreserved_bytes = bytes_ % piece;
    at_position(token_.position, [&] {
        if (bytes_ > syntax_->limits.memory_bytes) {
            fail(ErrorCode::too_large, "the program is too long; send data as a parameter");
        }
        while (syntax_->memory.size() < bytes_ / piece) {
            check_job();
            syntax_->memory.push_back(Reservation::require(piece, "the parsed program"));
        }
    });
}

Term Parser::make(Term::Kind kind, Position position, Value value) {
    const std::size_t text_bytes = value.bulk().bytes;
    if (text_bytes > syntax_->limits.string_bytes) {
        throw Error(ErrorCode::too_large,
                    fmt::format("a string may have at most {} bytes", syntax_->limits.string_bytes),
                    position);
    }
    // Its parent's vector may have as much room again to spare.
    charge(2 * sizeof(Term) + text_bytes);
    return {.kind = kind, .position = position, .value = std::move(value)};
}

Term Parser::wrap(Term::Kind kind, Position position, Term child, Value value) {
    Term parent = make(kind, position, std::move(value));
    adopt(parent, std::move(child));
    return parent;
}

void Parser::adopt(Term& parent, Term child) {
    // Each clause of a comprehension runs inside those before it.
    const std::size_t below = parent.kind == Term::Kind::comprehension
                                  ? std::max(parent.depth, child.depth)
                                  : child.depth;
    const std::size_t depth = below + (is_level(parent.kind) ? 1 : 0);
    check_depth(depth, child.position);
    parent.depth = std::max(parent.depth, static_cast<std::uint16_t>(depth));
    parent.children.push_back(std::move(child));
}

}  // namespace eindb::language
