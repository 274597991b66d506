#pragma once

// The values of number and string tokens.

#include <string>
#include <string_view>

#include "core/value/value.h"
#include "protocol/language/syntax/lexer.h"

namespace eindb::language {

Value number_value(const Token& token);

/// The inside of a string token, or what is left of it.
struct StringBody {
    std::string_view text;
    Position position;
    bool is_raw = false;
    bool is_formatted = false;

    explicit StringBody(const Token& token);

    std::string_view take(std::size_t bytes);

    /// Takes text and resolves its escapes, up to the end or, in an f-string, up to a lone brace.
    /// In the format of a field, every brace is lone.
    std::string take_literal(bool in_format);

    /// Takes a field's expression, which follows its `{`.
    std::string_view take_expression();

private:
    void take_escape(std::string& out);
};

}  // namespace eindb::language
