#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <optional>
#include <string>

#include "core/base/time.h"

namespace eindb::server {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// As RFC 3339, in UTC.
inline std::string timestamp_text(std::int64_t unix_microseconds) {
    return format_time(unix_microseconds, datetime_dtype(TimeUnit::microsecond)) + 'Z';
}

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

}  // namespace eindb::server
