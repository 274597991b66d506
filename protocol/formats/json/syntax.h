#pragma once

// JSON's grammar over text in memory, with NaN and Infinity allowed. Faults throw a `Misread`.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/formats/text/scanner.h"
#include "protocol/formats/text/value_buffer.h"

namespace eindb::json {

constexpr bool is_space(char c) { return is_blank(c) || is_line_end(c); }

inline const char* skip_space(const char* text, const char* end) {
    while (text != end && is_space(*text)) ++text;
    return text;
}

/// Says what was `expected`, and what is at `text` instead.
[[noreturn]] void unexpected(const char* text, const char* end, std::string_view expected);

/// Skips space, `symbol`, and the space after it.
inline const char* expect(char symbol, const char* text, const char* end) {
    text = skip_space(text, end);
    if (text == end || *text != symbol) unexpected(text, end, std::string{'\'', symbol, '\''});
    return skip_space(text + 1, end);
}

/// Adds the number, boolean, null or quoted non-finite value at `text`, and returns its end.
const char* parse_number(const char* text, const char* end, ValueBuffer& values);

/// The value at `text`, checked but not parsed.
std::string_view any_value(const char* text, const char* end);

/// The one value that `text` holds, if it is valid JSON.
std::optional<std::string_view> whole_document(std::string_view text);

/// The one object that a request's body holds, after any byte order mark. Throws `bad_request`.
std::string_view whole_object(std::string_view body);

/// What a value from `any_value` says, if it is a string.
std::string string_value(std::string_view value, std::string_view what);

/// The same for an array of up to `max_rank` whole numbers that are not negative.
Shape shape_value(std::string_view value, std::string_view what);

/// Both take a value from `any_value`, and give its parts in the same form.
void for_each_item(std::string_view array, const std::function<void(std::string_view)>& visit);
void for_each_member(std::string_view object,
                     const std::function<void(const std::string& name, std::string_view)>& visit);

}  // namespace eindb::json
