#include "core/base/utf8.h"

#include <utf8.h>

#include <algorithm>
#include <iterator>

namespace eindb {

std::size_t valid_utf8_bytes(std::string_view text) {
    return static_cast<std::size_t>(utf8::find_invalid(text.begin(), text.end()) - text.begin());
}

Character first_character(std::string_view text) {
    try {
        const char* next = text.data();
        const char32_t code = utf8::next(next, text.data() + text.size());
        return {code, static_cast<std::size_t>(next - text.data())};
    } catch (const utf8::exception&) {
        return {};
    }
}

bool append_character(std::string& text, char32_t code) {
    try {
        utf8::append(code, std::back_inserter(text));
        return true;
    } catch (const utf8::invalid_code_point&) {
        return false;
    }
}

std::size_t character_count(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

}  // namespace eindb
