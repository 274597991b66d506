#include "server/request/access.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>

#include <algorithm>

#include "core/base/parse_number.h"
#include "server/base/text.h"
#include "storage/base/crypto.h"

namespace eindb::server {
namespace {

/// Compares digests, so that the time taken tells neither the token's bytes nor its length.
bool is_token(std::string_view offered, std::string_view token) {
    return !token.empty() &&
           CRYPTO_memcmp(storage::sha256(offered).data(), storage::sha256(token).data(),
                         storage::Sha256::digest_bytes) == 0;
}

std::string_view without_port(std::string_view host) {
    const std::size_t colon = host.rfind(':');
    const bool has_port =
        colon != std::string_view::npos && parse_number<std::uint16_t>(host.substr(colon + 1));
    return has_port ? host.substr(0, colon) : host;
}

/// Whether a `Host` can only mean this machine. Any other name may be one that a web page has
/// pointed here through its own DNS.
bool is_local_host(std::string_view host) {
    host = without_port(host);
    if (host == "[::1]" || equals_ignoring_case(host, "localhost")) return true;
    in_addr address{};
    return host.starts_with("127.") && inet_pton(AF_INET, std::string(host).c_str(), &address) == 1;
}

/// The browser's own word, which no page can change. It is sent only over TLS or to localhost.
bool is_from_other_origin(const http::Exchange& exchange) {
    const auto site = exchange.header("Sec-Fetch-Site");
    return site == "cross-site" || site == "same-site";
}

/// The scheme is left out, since a proxy in front may have removed TLS. It may have removed the
/// port from `Host` too, and then only the browser can tell our pages from those on other ports.
bool is_own_origin(std::string_view origin, const http::Exchange& exchange) {
    if (is_from_other_origin(exchange)) return false;
    const std::size_t scheme = origin.find("://");
    if (scheme == std::string_view::npos) return false;
    origin.remove_prefix(scheme + 3);
    const std::string_view host = exchange.header("Host").value_or("");
    return equals_ignoring_case(origin, host) ||
           (exchange.header("Sec-Fetch-Site") == "same-origin" &&
            equals_ignoring_case(without_port(origin), host));
}

/// A browser sends no `Origin` when a page embeds an image or a script, but it does say this.
bool is_embedded_elsewhere(const http::Exchange& exchange) {
    return is_from_other_origin(exchange) && exchange.header("Sec-Fetch-Dest") != "document";
}

/// Empty if the request has none.
std::string_view offered_token(const http::Exchange& exchange) {
    constexpr std::string_view scheme = "Bearer ";
    const std::string_view credentials = exchange.header("Authorization").value_or("");
    if (!starts_with_ignoring_case(credentials, scheme)) return {};
    return trim(credentials.substr(scheme.size()));
}

AccessLevel highest_level(const AccessOptions& options) {
    return options.read_only ? AccessLevel::read : AccessLevel::write;
}

AccessLevel level_of(const TokenTerms& terms) {
    if (!terms.write.empty()) return AccessLevel::write;
    return terms.read.empty() ? AccessLevel::call : AccessLevel::read;
}

}  // namespace

void check_origin_and_host(const AccessOptions& options, const http::Exchange& exchange) {
    const auto host = exchange.header("Host");
    if (host && !options.has_tokens() && !options.no_auth && !is_local_host(*host)) {
        fail(ErrorCode::forbidden,
             "the Host '{}' is not local; to be reached by that name, the server needs --token or "
             "--no-auth",
             *host);
    }
    const auto origin = exchange.header("Origin");
    if (origin && !is_own_origin(*origin, exchange) && !allowed_origin(options, exchange)) {
        fail(ErrorCode::forbidden,
             "the Origin '{}' is foreign to the Host '{}'; --allow-origin would let it in, and a "
             "proxy must pass Host on with its port",
             *origin, host.value_or(""));
    }
    if (!origin && is_embedded_elsewhere(exchange)) {
        fail(ErrorCode::forbidden, "a page of another site must name its Origin to be let in");
    }
}

std::optional<std::string_view> allowed_origin(const AccessOptions& options,
                                               const http::Exchange& exchange) {
    const auto origin = exchange.header("Origin");
    const auto matches = [&](std::string_view allowed) {
        if (allowed.ends_with('/')) allowed.remove_suffix(1);
        return allowed == "*" || equals_ignoring_case(allowed, *origin);
    };
    const auto& allowed = options.allowed_origins;
    return origin && std::any_of(allowed.begin(), allowed.end(), matches) ? origin : std::nullopt;
}

Caller identify_caller(const AccessOptions& options, Tokens& tokens,
                       const http::Exchange& exchange) {
    const AccessLevel most = highest_level(options);
    if (!options.has_tokens()) return {.level = most, .is_admin = true};

    const std::string_view offered = offered_token(exchange);
    if (offered.empty()) return {};
    if (const std::shared_ptr<const Token> token = tokens.identify(offered)) {
        return {.level = std::min(most, level_of(token->terms())),
                .rights = token->rights(),
                .token = token};
    }
    if (is_token(offered, options.token)) return {.level = most, .is_admin = true};
    if (is_token(offered, options.read_token)) return {.level = AccessLevel::read};
    return {};
}

Caller inside_program(const AccessOptions& options, Caller caller, std::string_view program) {
    if (!caller.token->may_call(program)) {
        fail(ErrorCode::forbidden, "the token '{}' may not call '{}'", caller.token->terms().name,
             program);
    }
    caller.level = highest_level(options);
    caller.rights = caller.rights.widened();
    return caller;
}

void require_access(const AccessOptions& options, const Caller& caller, AccessLevel needed,
                    std::string_view method) {
    if (needed == AccessLevel::open) return;
    if (caller.level == AccessLevel::open) {
        fail(ErrorCode::unauthorized, "send a valid token, as 'Authorization: Bearer TOKEN'");
    }
    if (needed == AccessLevel::server) {
        if (!caller.token) return;
        fail(ErrorCode::forbidden, "this request needs the server's own --token or --read-token");
    }
    if (needed == AccessLevel::admin) {
        if (!caller.is_admin)
            fail(ErrorCode::forbidden, "this request needs the server's own --token");
        needed = method == "GET" || method == "HEAD" ? AccessLevel::read : AccessLevel::write;
    }
    if (caller.level >= needed) return;
    if (caller.level == AccessLevel::call)
        fail(ErrorCode::forbidden, "this request's token may only call stored programs");
    if (!options.leader.empty()) storage::refuse_write_to_follower(options.leader);
    fail(ErrorCode::forbidden, "this request writes, but {}",
         options.read_only ? "the server runs with --read-only" : "its token may only read");
}

}  // namespace eindb::server
