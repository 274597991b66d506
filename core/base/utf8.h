#pragma once

// UTF-8, in which all names, programs and messages are written.

#include <cstddef>
#include <string>
#include <string_view>

namespace eindb {

/// The length of the longest prefix that is valid.
std::size_t valid_utf8_bytes(std::string_view text);

inline bool is_utf8(std::string_view text) { return valid_utf8_bytes(text) == text.size(); }

struct Character {
    char32_t code = 0;
    /// 0 if the text does not start with a valid character.
    std::size_t bytes = 0;
};

Character first_character(std::string_view text);

/// False, with nothing appended, if `code` is a surrogate or lies beyond Unicode.
[[nodiscard]] bool append_character(std::string& text, char32_t code);

constexpr bool starts_character(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
}

std::size_t character_count(std::string_view text);

}  // namespace eindb
