#include "protocol/language/syntax/lexer.h"

#include <algorithm>
#include <array>

#include "core/base/utf8.h"

namespace eindb::language {
namespace {

/// Longer symbols come before their prefixes.
constexpr auto symbols = std::to_array<std::string_view>(
    {"**=", "//=", "<<=", ">>=", "...", "->", "**", "//", "<<", ">>", "<=", ">=",
     "==",  "!=",  "+=",  "-=",  "*=",  "/=", "%=", "@=", "&=", "|=", "^=", "+",
     "-",   "*",   "/",   "%",   "@",   "&",  "|",  "^",  "~",  "<",  ">",  "=",
     "(",   ")",   "[",   "]",   "{",   "}",  ",",  ":",  ";",  "."});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_quote(char c) { return c == '"' || c == '\''; }
bool is_ascii_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

/// Whether a character beyond ASCII may be part of a name. Blanks, quotes, dashes and mathematical
/// signs come from pasting, and are worth an error of their own.
bool is_foreign_letter(char32_t code) {
    const bool is_sign = code < 0xC0 || code == 0xD7 || code == 0xF7 ||
                         (code >= 0x2000 && code < 0x2C00) || (code >= 0x3000 && code < 0x3040);
    return code == U'\u00B5' || !is_sign;
}

/// The bytes in the character that starts `text` if it continues a name, otherwise 0.
std::size_t letter_bytes(std::string_view text) {
    if (text.empty()) return 0;
    if (is_ascii_letter(text[0]) || is_digit(text[0])) return 1;
    const Character first = first_character(text);
    return is_foreign_letter(first.code) ? first.bytes : 0;
}

bool is_string_prefix(std::string_view word) {
    return word.size() <= 2 && word.find_first_not_of("fFrR") == std::string_view::npos;
}

}  // namespace

Position position_after(Position start, std::string_view text) {
    for (const char byte : text) {
        if (byte == '\n') {
            start = {start.line + 1, 1};
        } else if (starts_character(byte)) {
            ++start.column;
        }
    }
    return start;
}

void fail_syntax(Position position, const std::string& message) {
    throw Error(ErrorCode::syntax_error, message, position);
}

Lexer::Lexer(std::string_view text) : rest_(text) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
    if (const std::size_t valid = valid_utf8_bytes(rest_); valid < rest_.size()) {
        fail_syntax(position_after({}, rest_.substr(0, valid)), "the text is not valid UTF-8");
    }
}

Lexer Lexer::fragment(std::string_view text, Position position) {
    Lexer lexer(text);
    lexer.position_ = position;
    lexer.is_fragment_ = true;
    return lexer;
}

std::string_view Lexer::take(std::size_t bytes) {
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(taken.size());
    position_ = position_after(position_, taken);
    return taken;
}

Token Lexer::token(Token::Kind kind, std::size_t bytes) {
    const Position start = position_;
    line_has_tokens_ = kind != Token::Kind::newline && kind != Token::Kind::end;
    return {kind, take(bytes), start, indent_};
}

Token Lexer::next() {
    skip_blanks();
    if (rest_.empty()) return end_of_text();
    if (peek() == '\n') {
        const Token newline = token(Token::Kind::newline, 1);
        indent_ = 0;
        return newline;
    }
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return number();
    if (is_quote(peek())) return string(0);
    return letter_bytes(rest_) > 0 ? word() : symbol();
}

void Lexer::skip_blanks() {
    constexpr std::size_t tab_width = 8;
    while (!rest_.empty()) {
        const char c = peek();
        if (c == ' ' || c == '\t') {
            if (!line_has_tokens_) indent_ += c == ' ' ? 1 : tab_width - indent_ % tab_width;
            take(1);
        } else if (c == '\r' || c == '\f') {
            take(1);
        } else if (c == '#') {
            saw_comment_ = true;
            take(rest_.find('\n'));
        } else if (rest_.starts_with("\\\n")) {
            take(2);
        } else if (c == '\n' && (!line_has_tokens_ || !open_brackets_.empty() || is_fragment_)) {
            if (!line_has_tokens_) indent_ = 0;
            take(1);
        } else {
            return;
        }
    }
}

Token Lexer::end_of_text() {
    if (!open_brackets_.empty()) {
        const Token& bracket = open_brackets_.back();
        fail_syntax(bracket.position, fmt::format("this '{}' is never closed", bracket.text));
    }
    return token(line_has_tokens_ && !is_fragment_ ? Token::Kind::newline : Token::Kind::end, 0);
}

Token Lexer::word() {
    std::size_t size = 0;
    while (const std::size_t bytes = letter_bytes(rest_.substr(size))) size += bytes;
    if (is_quote(peek(size)) && is_string_prefix(rest_.substr(0, size))) return string(size);
    return token(Token::Kind::word, size);
}

// Takes everything that could belong to a number; `number_value` then judges it.
Token Lexer::number() {
    const bool is_hexadecimal = peek(1) == 'x' || peek(1) == 'X';
    bool has_point = false;
    std::size_t size = 0;
    for (char previous = '\0';; previous = peek(size++)) {
        const char c = peek(size);
        const bool is_exponent_sign =
            (c == '+' || c == '-') && (previous == 'e' || previous == 'E') && !is_hexadecimal;
        const bool is_point = c == '.' && !std::exchange(has_point, true);
        if (!is_digit(c) && !is_ascii_letter(c) && !is_exponent_sign && !is_point) break;
    }
    return token(Token::Kind::number, size);
}

Token Lexer::string(std::size_t prefix) {
    const bool is_triple = peek(prefix + 1) == peek(prefix) && peek(prefix + 2) == peek(prefix);
    const std::string_view quote = rest_.substr(prefix, is_triple ? 3 : 1);
    for (std::size_t size = prefix + quote.size(); size < rest_.size(); ++size) {
        if (rest_.substr(size).starts_with(quote)) {
            return token(Token::Kind::string, size + quote.size());
        }
        if (rest_[size] == '\n' && !is_triple) break;
        if (rest_[size] == '\\') ++size;
    }
    fail_syntax(position_, fmt::format("this string is never closed by {}", quote));
}

Token Lexer::symbol() {
    const auto* found = std::find_if(symbols.begin(), symbols.end(), [&](std::string_view symbol) {
        return symbol[0] == rest_[0] && rest_.starts_with(symbol);
    });
    if (found == symbols.end()) {
        const Character stray = first_character(rest_);
        const std::string_view shown = stray.code > U' ' ? rest_.substr(0, stray.bytes) : " ";
        fail_syntax(position_, fmt::format("unexpected character '{}' (U+{:04X})", shown,
                                           static_cast<std::uint32_t>(stray.code)));
    }
    const Token result = token(Token::Kind::symbol, found->size());
    track_bracket(result);
    return result;
}

void Lexer::track_bracket(const Token& bracket) {
    constexpr std::string_view opening = "([{";
    constexpr std::string_view closing = ")]}";
    if (opening.find(bracket.text[0]) != std::string_view::npos) open_brackets_.push_back(bracket);
    const std::size_t kind = closing.find(bracket.text[0]);
    if (kind == std::string_view::npos) return;
    if (open_brackets_.empty()) {
        fail_syntax(bracket.position, fmt::format("this '{}' closes nothing", bracket.text));
    }
    const Token opener = open_brackets_.back();
    if (opener.text[0] != opening[kind]) {
        fail_syntax(
            bracket.position,
            fmt::format("this '{}' does not match the '{}' at line {}, column {}", bracket.text,
                        opener.text, opener.position.line, opener.position.column));
    }
    open_brackets_.pop_back();
}

}  // namespace eindb::language
