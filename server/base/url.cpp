#include "server/base/url.h"

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "server/base/text.h"

namespace eindb::server {

Target split_target(std::string_view target) {
    std::string_view authority;
    if (const std::size_t scheme = target.find("://"); scheme < target.find('/')) {
        target.remove_prefix(scheme + 3);
        authority = target.substr(0, target.find_first_of("/?"));
        target.remove_prefix(authority.size());
    }
    const std::size_t mark = std::min(target.find('?'), target.size());
    return {mark == 0 && !authority.empty() ? "/" : target.substr(0, mark),
            target.substr(std::min(mark + 1, target.size())), authority};
}

std::string percent_decode(std::string_view text) {
    std::string decoded;
    for (std::size_t i = 0; i < text.size(); ++i) {
        auto byte = static_cast<unsigned char>(text[i]);
        if (byte == '%') {
            const char* const digits = text.data() + i + 1;
            if (i + 2 >= text.size() ||
                std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) {
                fail(ErrorCode::bad_request, "'{}' in the URL is not an escape; write % as %25",
                     text.substr(i, 3));
            }
            i += 2;
        }
        decoded += static_cast<char>(byte);
    }
    return decoded;
}

std::string percent_encode(std::string_view text) {
    std::string encoded;
    for (const unsigned char byte : text) {
        if (byte < ' ' || byte > '~' || byte == '%' || byte == ',') {
            encoded += fmt::format("%{:02X}", byte);
        } else {
            encoded += static_cast<char>(byte);
        }
    }
    return encoded;
}

std::vector<QueryItem> parse_query(std::string_view query) {
    std::string spaced(query);
    std::replace(spaced.begin(), spaced.end(), '+', ' ');

    std::vector<QueryItem> items;
    for (const std::string_view item : split(spaced, '&')) {
        if (item.empty()) continue;
        const std::size_t equals = item.find('=');
        items.push_back({percent_decode(item.substr(0, equals))});
        if (equals != std::string_view::npos) {
            items.back().value = percent_decode(item.substr(equals + 1));
        }
    }
    return items;
}

}  // namespace eindb::server
