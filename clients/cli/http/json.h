#pragma once

// What the parsers of the server's answers share.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

#include "clients/cli/http/replies.h"
#include "clients/cli/terminal/failure.h"
#include "clients/cli/terminal/text.h"

namespace eindb::cli {

using Json = nlohmann::ordered_json;

template <class Reader>
auto read_reply(std::string_view body, Reader reader) {
    try {
        return reader(Json::parse(body));
    } catch (const Json::exception&) {
        throw Failure(fmt::format("this is not an eindb server's answer: {}",
                                  printable(first_characters(body, 200))));
    }
}

/// For people: strings bare, null as nothing, and a space after each comma of a list.
inline std::string plain(const Json& value) {
    if (value.is_null()) return "";
    if (value.is_string()) return value.get<std::string>();
    if (!value.is_array()) return value.dump();
    std::string items;
    for (const Json& item : value) items += (items.empty() ? "" : ", ") + item.dump();
    return "[" + items + "]";
}

template <class Item>
Page<Item> read_page(std::string_view body, const char* list, Item (*read_item)(const Json&)) {
    return read_reply(body, [&](const Json& reply) {
        Page<Item> page;
        for (const Json& item : reply.at(list)) page.items.push_back(read_item(item));
        if (reply.contains("next") && !reply["next"].is_null()) page.next = plain(reply["next"]);
        return page;
    });
}

}  // namespace eindb::cli
