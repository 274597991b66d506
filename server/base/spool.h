#pragma once

#include <cstddef>

#include "protocol/formats/base/bytes.h"

namespace eindb::server {

/// How much of a reply is computed before its status is sent, and kept in memory when it is
/// spooled.
inline constexpr std::size_t held_back_bytes = std::size_t{1} << 20U;

/// Computes all of `stream` now, into memory or a spill file, and returns a stream of the result.
StreamPtr spool(ByteStream& stream);

}  // namespace eindb::server
