#include "protocol/language/syntax/literals.h"

#include <algorithm>
#include <charconv>

#include "core/base/utf8.h"
#include "protocol/language/python/numbers.h"
#include "protocol/language/syntax/syntax.h"

namespace eindb::language {
namespace {

int base_of(std::string_view literal) {
    if (literal.size() < 2 || literal[0] != '0') return 10;
    switch (literal[1]) {
        case 'x':
        case 'X': return 16;
        case 'o':
        case 'O': return 8;
        case 'b':
        case 'B': return 2;
        default: return 10;
    }
}

std::optional<Value> try_number_value(std::string_view text) {
    if (const int base = base_of(text); base != 10) return parse_integer(text.substr(2), base);
    if (text.ends_with('j') || text.ends_with('J')) {
        const std::optional<double> imaginary = parse_float(text.substr(0, text.size() - 1));
        if (!imaginary) return std::nullopt;
        return Scalar::complex(0, *imaginary);
    }
    if (text.find_first_of(".eE") != std::string_view::npos) {
        const std::optional<double> real = parse_float(text);
        if (!real) return std::nullopt;
        return Scalar::floating(*real);
    }
    // Python refuses 010, which C would read as eight.
    const bool has_leading_zero =
        text[0] == '0' && text.find_first_not_of("0_") != std::string_view::npos;
    return has_leading_zero ? std::nullopt : parse_integer(text, 10);
}

}  // namespace

Value number_value(const Token& token) {
    std::optional<Value> value =
        at_position(token.position, [&] { return try_number_value(token.text); });
    if (value) return std::move(*value);
    fail_syntax(token.position, fmt::format("'{:.40}' is not a number", token.text));
}

StringBody::StringBody(const Token& token) : text(token.text), position(token.position) {
    const std::string_view prefix = take(text.find_first_of("'\""));
    is_raw = prefix.find_first_of("rR") != std::string_view::npos;
    is_formatted = prefix.find_first_of("fF") != std::string_view::npos;
    const bool is_triple = text.size() >= 6 && text[1] == text[0];
    text.remove_suffix(take(is_triple ? 3 : 1).size());
}

std::string_view StringBody::take(std::size_t bytes) {
    const std::string_view taken = text.substr(0, bytes);
    text.remove_prefix(taken.size());
    position = position_after(position, taken);
    return taken;
}

std::string StringBody::take_literal(bool in_format) {
    std::string out;
    while (!text.empty()) {
        if (is_formatted && (text[0] == '{' || text[0] == '}')) {
            if (in_format || text.size() < 2 || text[1] != text[0]) break;
            out += take(2)[0];
        } else if (text[0] == '\\' && !is_raw) {
            take_escape(out);
        } else {
            out += take(1);
        }
    }
    return out;
}

void StringBody::take_escape(std::string& out) {
    constexpr std::string_view letters = "abfnrtv\\'\"";
    constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\'\"";
    const Position start = position;
    take(1);
    const char kind = text.empty() ? '\0' : text[0];
    const auto take_code = [&](std::size_t digits, int base) {
        const std::string_view number = take(digits);
        std::uint32_t code = 0;
        const auto read = std::from_chars(number.begin(), number.end(), code, base);
        if (number.size() < digits || read.ptr != number.end() || !append_character(out, code)) {
            fail_syntax(start, "this escape does not name a character");
        }
    };

    if (const std::size_t simple = letters.find(kind); simple != std::string_view::npos) {
        take(1);
        out += meanings[simple];
    } else if (kind == '\n') {
        take(1);
    } else if (kind == 'x' || kind == 'u' || kind == 'U') {
        take(1);
        take_code(kind == 'x' ? 2 : kind == 'u' ? 4 : 8, 16);
    } else if (kind >= '0' && kind <= '7') {
        const std::string_view digits = text.substr(0, 3);
        take_code(std::min(digits.find_first_not_of("01234567"), digits.size()), 8);
    } else {
        out += '\\';
    }
}

std::string_view StringBody::take_expression() {
    std::size_t brackets = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        const bool precedes_equals = i + 1 < text.size() && text[i + 1] == '=';
        if (c == '\'' || c == '"') {
            i = std::min(text.find(c, i + 1), text.size());
        } else if (c == '(' || c == '[' || c == '{') {
            ++brackets;
        } else if (brackets > 0) {
            if (c == ')' || c == ']' || c == '}') --brackets;
        } else if ((c == '=' || c == '!' || c == '<' || c == '>') && precedes_equals) {
            ++i;
        } else if (c == '}' || c == ':' || c == '!' || c == '=') {
            return take(i);
        }
    }
    fail_syntax(position, "this field of the f-string is never closed");
}

}  // namespace eindb::language
