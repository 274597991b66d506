#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/formats/base/bytes.h"

namespace eindb::server {

/// The longest reply that is kept for a request that is repeated.
inline constexpr std::size_t max_kept_reply_bytes = std::size_t{64} << 10U;

/// The reply to a write, as a value, so that it can be stored with the write before it is sent.
struct Reply {
    int status = 200;
    std::string media_type{};
    std::string body{};
    /// In place of `body`, for a long one; the status is then 200.
    std::shared_ptr<ByteStream> long_body{};

    std::optional<std::string> etag{};
    std::optional<std::uint64_t> commit{};
    std::vector<std::string> warnings{};

    /// Adds the final newline.
    static Reply json(int status, std::string document);
    /// Computes all of `content` now.
    static Reply computed(std::string_view media_type, ByteStream& content);
};

}  // namespace eindb::server
