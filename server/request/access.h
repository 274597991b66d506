#pragma once

// Who may do what. Every request passes through here, before its route is looked at.

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/http/exchange.h"
#include "server/request/config.h"

namespace eindb::server {

/// What a caller is granted, and what a route needs. Each level includes those before it.
enum class AccessLevel : std::uint8_t { open, read, write };

/// Keeps web pages out: throws `forbidden` for a foreign `Origin`, and for a `Host` that is not
/// local on a server that relies on being local.
void check_origin_and_host(const AccessOptions& options, const http::Exchange& exchange);

/// The request's `Origin`, if it is one that `--allow-origin` lets in.
std::optional<std::string_view> allowed_origin(const AccessOptions& options,
                                               const http::Exchange& exchange);

/// The request's bearer token; empty if it has none, or the server takes none.
std::string_view offered_token(const AccessOptions& options, const http::Exchange& exchange);

/// What the request's token, or its lack of one, is good for.
AccessLevel granted_access(const AccessOptions& options, const http::Exchange& exchange);

/// Throws `unauthorized` or `forbidden` if `granted` falls short.
void require_access(const AccessOptions& options, AccessLevel granted, AccessLevel needed);

}  // namespace eindb::server
