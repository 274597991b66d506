#include "server/base/text.h"

#include <algorithm>
#include <cctype>

namespace eindb::server {

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (std::size_t start = 0; !text.empty() && start <= text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        pieces.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return pieces;
}

std::vector<std::string_view> header_items(std::string_view header, char separator) {
    std::vector<std::string_view> items;
    std::size_t start = 0;
    bool quoted = false;
    for (std::size_t i = 0; i <= header.size(); ++i) {
        if (i < header.size() && header[i] == '"') quoted = !quoted;
        if (i < header.size() && (quoted || header[i] != separator)) continue;
        const std::string_view item = trim(header.substr(start, i - start));
        if (!item.empty()) items.push_back(item);
        start = i + 1;
    }
    return items;
}

std::optional<std::string> header_parameter(std::string_view header, std::string_view name) {
    for (const std::string_view item : header_items(header, ';')) {
        const std::size_t equals = item.find('=');
        if (equals == std::string_view::npos) continue;
        if (!equals_ignoring_case(trim(item.substr(0, equals)), name)) continue;
        const std::string_view value = trim(item.substr(equals + 1));
        const bool has_quotes = value.size() > 1 && value.front() == '"' && value.back() == '"';
        return std::string(has_quotes ? value.substr(1, value.size() - 2) : value);
    }
    return std::nullopt;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](unsigned char x, unsigned char y) {
        return std::tolower(x) == std::tolower(y);
    });
}

bool starts_with_ignoring_case(std::string_view text, std::string_view prefix) {
    return equals_ignoring_case(text.substr(0, prefix.size()), prefix);
}

}  // namespace eindb::server
