#include "protocol/language/python/unicode.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/registry/value.h"

namespace eindb::language {
namespace {

/// The least code that needs each number of bytes.
constexpr std::array<char32_t, 5> least_code{0, 0, 0x80, 0x800, 0x10000};

}  // namespace

Character first_character(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
    if (bytes == 0) return {lead, 1};
    if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
    char32_t code = lead & (0x7FU >> bytes);
    for (const char byte : text.substr(1, bytes - 1)) {
        if (starts_character(byte)) return {};
        code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    if (code < least_code[bytes] || !is_scalar_value(code)) return {};
    return {code, bytes};
}

std::size_t valid_utf8_bytes(std::string_view text) {
    std::size_t valid = 0;
    while (valid < text.size()) {
        const std::size_t bytes = first_character(text.substr(valid)).bytes;
        if (bytes == 0) break;
        valid += bytes;
    }
    return valid;
}

void append_character(std::string& text, char32_t code) {
    std::size_t bytes = 4;
    while (code < least_code[bytes]) --bytes;
    const unsigned marker = bytes == 1 ? 0U : 0xFF00U >> bytes;
    text += static_cast<char>(marker | code >> (6 * (bytes - 1)));
    while (--bytes > 0) text += static_cast<char>(0x80U | (code >> (6 * (bytes - 1)) & 0x3FU));
}

std::size_t find_text(std::string_view text, std::string_view part) {
    const auto* found =
        static_cast<const char*>(memmem(text.data(), text.size(), part.data(), part.size()));
    return found != nullptr ? static_cast<std::size_t>(found - text.data())
                            : std::string_view::npos;
}

std::size_t character_count(std::string_view text) {
    return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

std::vector<std::string_view> characters(std::string_view text) {
    std::vector<std::string_view> result;
    while (!text.empty()) {
        std::size_t bytes = 1;
        while (bytes < text.size() && !starts_character(text[bytes])) ++bytes;
        result.push_back(text.substr(0, bytes));
        text.remove_prefix(bytes);
    }
    return result;
}

}  // namespace eindb::language
