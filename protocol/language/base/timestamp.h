#pragma once

#include <cstdint>
#include <string_view>

namespace eindb::language {

/// An RFC 3339 time, where a space may stand for the zone's `+`, as microseconds since 1970.
/// Throws `bad_request`.
std::int64_t parse_timestamp(std::string_view text);

}  // namespace eindb::language
