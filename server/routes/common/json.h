#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace eindb::server {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace eindb::server
