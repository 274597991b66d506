#pragma once

// Who may do what. Every request passes through here, before its route is looked at.

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "server/http/exchange.h"
#include "server/request/config.h"
#include "server/request/tokens.h"

namespace eindb::server {

/// What a route needs. Of the first four, each includes those before it.
enum class AccessLevel : std::uint8_t {
    open,
    /// Any valid token, even one that may only call stored programs.
    call,
    /// A token that may read, or write, some names. Storage checks which.
    read,
    write,
    /// `--token` or `--read-token`, for what shows the whole database.
    server,
    /// `--token`; and for any method but GET, a server that may write.
    admin,
};

/// Who sent a request.
struct Caller {
    /// At most `write`.
    AccessLevel level = AccessLevel::open;
    storage::Rights rights{};
    /// Whether it has `--token`, or the server takes no tokens.
    bool is_admin = false;
    /// Null unless it has a named one.
    std::shared_ptr<const Token> token{};
};

/// Keeps web pages out: throws `forbidden` for a foreign `Origin`, and for a `Host` that is not
/// local on a server that relies on being local.
void check_origin_and_host(const AccessOptions& options, const http::Exchange& exchange);

/// The request's `Origin`, if it is one that `--allow-origin` lets in.
std::optional<std::string_view> allowed_origin(const AccessOptions& options,
                                               const http::Exchange& exchange);

/// What the request's token, or its lack of one, is good for.
Caller identify_caller(const AccessOptions& options, Tokens& tokens,
                       const http::Exchange& exchange);

/// The caller as it is inside a stored program, which may read and write every name. Throws
/// `forbidden` unless its named token may call that program.
Caller inside_program(const AccessOptions& options, Caller caller, std::string_view program);

/// Throws `unauthorized` or `forbidden` if the caller falls short.
void require_access(const AccessOptions& options, const Caller& caller, AccessLevel needed,
                    std::string_view method);

}  // namespace eindb::server
