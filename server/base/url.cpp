#include "server/base/url.h"

#include <algorithm>
#include <charconv>

#include "core/base/error.h"
#include "server/base/text.h"

namespace eindb::server {

Target split_target(std::string_view target) {
    if (const std::size_t scheme = target.find("://"); scheme < target.find('/')) {
        target.remove_prefix(std::min(target.find_first_of("/?", scheme + 3), target.size()));
    }
    const std::size_t mark = target.find('?');
    if (mark == std::string_view::npos) return {target, {}};
    return {target.substr(0, mark), target.substr(mark + 1)};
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
