#pragma once

// A program's strings are always valid UTF-8, and are counted and indexed by character.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace eindb::language {

struct Character {
    char32_t code = 0;
    /// 0 if the text does not start with a valid character.
    std::size_t bytes = 0;
};

Character first_character(std::string_view text);

/// The length of the longest prefix that is valid.
std::size_t valid_utf8_bytes(std::string_view text);

/// Whether UTF-8 can hold `code`.
constexpr bool is_scalar_value(char32_t code) {
    return code < 0xD800 || (code > 0xDFFF && code <= 0x10FFFF);
}

void append_character(std::string& text, char32_t code);

/// As `text.find(part)`, which can take minutes where this takes linear time.
std::size_t find_text(std::string_view text, std::string_view part);

std::size_t character_count(std::string_view text);
std::vector<std::string_view> characters(std::string_view text);

}  // namespace eindb::language
