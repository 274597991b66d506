#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"

namespace eindb::language {

struct Token {
    enum class Kind : std::uint8_t { word, number, string, symbol, newline, end };

    Kind kind = Kind::end;
    /// As written: a string has its prefix and its quotes.
    std::string_view text;
    Position position;
    /// The width of the blanks that start the token's line.
    std::size_t indent = 0;

    bool is(std::string_view word_or_symbol) const { return text == word_or_symbol; }
};

/// Cuts a program into tokens, one at a time. Blank lines and lines inside brackets give no
/// newline, and the last line always does.
class Lexer {
public:
    /// Throws `syntax_error` unless `text` is UTF-8. A fragment, such as the field of an f-string,
    /// starts at `position` and gives no newlines.
    explicit Lexer(std::string_view text);
    static Lexer fragment(std::string_view text, Position position);

    Token next();

    bool saw_comment() const { return saw_comment_; }

private:
    char peek(std::size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }
    std::string_view take(std::size_t bytes);
    Token token(Token::Kind kind, std::size_t bytes);

    void skip_blanks();
    Token end_of_text();
    Token word();
    Token number();
    Token string(std::size_t prefix);
    Token symbol();
    void track_bracket(const Token& bracket);

    std::string_view rest_;
    Position position_;
    std::vector<Token> open_brackets_;
    std::size_t indent_ = 0;
    bool line_has_tokens_ = false;
    bool is_fragment_ = false;
    bool saw_comment_ = false;
};

/// Where `text` ends, if it starts at `start`.
Position position_after(Position start, std::string_view text);

[[noreturn]] void fail_syntax(Position position, const std::string& message);

}  // namespace eindb::language
