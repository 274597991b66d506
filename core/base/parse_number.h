#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace eindb {

/// Empty unless all of `text` is a number that fits. Neither blanks nor a plus sign are taken.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace eindb
