#include "core/base/strings.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/base/error.h"
#include "core/base/utf8.h"

namespace eindb {

std::string_view string_at(const std::byte* element, DType dtype) {
    std::size_t length = item_size(dtype);
    for (std::uint64_t word = 0; length > 0; length -= sizeof word) {
        std::memcpy(&word, element + length - sizeof word, sizeof word);
        if (word != 0) break;
    }
    while (length > 0 && element[length - 1] == std::byte{0}) --length;
    return {reinterpret_cast<const char*>(element), length};
}

void put_string(std::byte* element, DType dtype, std::string_view text) {
    const std::size_t width = item_size(dtype);
    if (string_dtype(text.size()) > dtype) {
        fail(ErrorCode::too_large, "a string of {} bytes does not fit in {}", text.size(), width);
    }
    if (!is_utf8(text)) fail(ErrorCode::type_error, "a string in a tensor must be valid UTF-8");
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(element));
    std::memset(element + text.size(), 0, width - text.size());
}

std::string quoted_string(std::string_view text) {
    const bool wants_double =
        text.find('\'') != std::string_view::npos && text.find('"') == std::string_view::npos;
    const char quote = wants_double ? '"' : '\'';
    std::string result(1, quote);
    for (const char c : text) {
        if (c == quote || c == '\\') {
            result += {'\\', c};
        } else if (const std::size_t named = std::string_view("\n\r\t").find(c);
                   named != std::string_view::npos) {
            result += {'\\', "nrt"[named]};
        } else if (static_cast<unsigned char>(c) < 0x20 || c == 0x7F) {
            result += fmt::format("\\x{:02x}", static_cast<int>(c));
        } else {
            result += c;
        }
    }
    return result + quote;
}

}  // namespace eindb
