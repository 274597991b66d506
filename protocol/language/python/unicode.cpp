#include "protocol/language/python/unicode.h"

#include <cstring>

#include "core/base/utf8.h"

namespace eindb::language {

std::size_t find_text(std::string_view text, std::string_view part) {
    const auto* found =
        static_cast<const char*>(memmem(text.data(), text.size(), part.data(), part.size()));
    return found != nullptr ? static_cast<std::size_t>(found - text.data())
                            : std::string_view::npos;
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
