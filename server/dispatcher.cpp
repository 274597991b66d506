#include "server/dispatcher.h"

#include <algorithm>
#include <chrono>
#include <new>

#include "server/base/spool.h"
#include "server/base/url.h"
#include "server/request/request.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace {

/// The status, in logs and metrics only, of a request whose client left. The number is nginx's.
constexpr int client_left = 499;

/// Lets the page of an allowed origin read the response. Returns whether the request is only the
/// browser asking for leave, which it does without a token.
bool open_to_origin(Request& request, const http::Exchange& exchange) {
    if (!request.config().access.allowed_origins.empty()) request.vary_by("Origin");
    const auto origin = allowed_origin(request.config().access, exchange);
    if (!origin) return false;
    request.set_header("Access-Control-Allow-Origin", std::string(*origin));
    request.set_header("Access-Control-Expose-Headers", "*");
    if (request.method() != "OPTIONS" || !request.header("Access-Control-Request-Method"))
        return false;

    request.set_header("Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, PATCH, DELETE");
    request.set_header("Access-Control-Allow-Headers",
                       "Accept, Authorization, Content-Encoding, Content-Type, Eindb-Path, "
                       "Idempotency-Key, If-Match, If-None-Match, X-Request-Id");
    request.set_header("Access-Control-Max-Age", "600");
    return true;
}

[[noreturn]] void refuse_path(std::string_view path) {
    const bool is_tensor = path.starts_with("/v1/tensors/");
    fail(ErrorCode::not_found, "there is no route {}; {}", path,
         is_tensor ? "write a slash in a tensor's name as %2F, which a proxy must not decode"
                   : "/openapi.json lists them all");
}

bool has_encoded_slash(std::string_view path) {
    return path.find("%2F") != std::string_view::npos || path.find("%2f") != std::string_view::npos;
}

/// A proxy that decodes %2F turns a request about the tensor `a/history` into one about the history
/// of `a`. Our clients, and some proxies, say in a header what the path was at first.
void refuse_decoded_path(const http::Exchange& exchange, std::string_view path) {
    if (!path.starts_with("/v1/") || has_encoded_slash(path)) return;
    for (const std::string_view name : {"Eindb-Path", "X-Original-URI"}) {
        const std::string_view sent = split_target(exchange.header(name).value_or("")).path;
        if (has_encoded_slash(sent.substr(std::min(sent.find("v1/"), sent.size())))) {
            // Not `bad_request`, which clients take to mean that no tensor can have the name.
            fail(ErrorCode::forbidden,
                 "a proxy has changed the path {} to {}, which means something else; it must pass "
                 "%2F on as it is",
                 sent, path);
        }
    }
}

void dispatch(Request& request, const http::Exchange& exchange, const RouteMatch& match,
              const Target& target) {
    const AccessOptions& rules = request.config().access;
    check_origin_and_host(rules, exchange);
    if (open_to_origin(request, exchange)) return request.reply_without_body(204);

    // Without a token, nobody learns which routes exist.
    const Caller caller = identify_caller(rules, request.tokens(), exchange);
    request.set_caller(caller);
    const bool is_routed = match.route != nullptr && match.other_methods.empty();
    require_access(rules, caller, is_routed ? match.route->access : AccessLevel::call,
                   request.method());

    refuse_decoded_path(exchange, target.path);
    if (match.route == nullptr) refuse_path(target.path);
    if (!is_routed) {
        request.set_header("Allow", match.other_methods);
        fail(ErrorCode::method_not_allowed, "{} takes {}, not {}", match.route->path,
             match.other_methods, request.method());
    }
    request.run(match, target.query);
}

/// The exception being handled, as an `Error`. Rethrows `Disconnected`.
Error current_error() {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const http::Disconnected&) {
        throw;
    } catch (const std::bad_alloc&) {
        return {ErrorCode::busy, "the machine is out of memory"};
    } catch (const std::exception& error) {
        return {ErrorCode::internal, fmt::format("internal error: {}", error.what())};
    }
}

/// The requests of a token that ends are cancelled, which is not what their client needs to know.
Error with_true_cause(const Error& error, const Request& request) {
    if (error.code() != ErrorCode::cancelled || request.database().honours(request.rights()))
        return error;
    return request.rights().lapse();
}

}  // namespace

void Dispatcher::answer(http::Exchange& exchange, const Error* refusal) {
    const auto start = std::chrono::steady_clock::now();
    const Target target = split_target(exchange.target());
    const RouteMatch match = match_route(routes(), exchange.method(), target.path);
    log::RequestEntry entry{
        .peer = exchange.peer(), .method = exchange.method(), .path = target.path};

    Request request(*shared_, exchange);
    try {
        try {
            if (refusal != nullptr) throw Error(*refusal);
            dispatch(request, exchange, match, target);
        } catch (const std::exception&) {
            const Error error = with_true_cause(current_error(), request);
            if (error.code() == ErrorCode::timeout && exchange.job().is_cancelled()) {
                throw http::Disconnected("the client hung up");
            }
            const ErrorReply reply =
                (match.route ? match.route->describe_error : error_reply)(error);
            if (reply.status == 500 || reply.status == 507) log::error(error.what());
            entry.error = to_string(error.code());
            entry.status = reply.status;
            request.reply_error(reply);
        }
        if (entry.status == 0) entry.status = request.status();
    } catch (const http::Disconnected&) {
        entry.status = client_left;
    }

    if (request.token() != nullptr) entry.author = request.token()->terms().name;
    entry.bytes_in = request.bytes_in();
    entry.bytes_out = request.bytes_out();
    entry.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    shared_->metrics.record(match.route ? match.route->id : "none", entry);
    const bool is_routine = match.route != nullptr && match.route->is_routine &&
                            entry.status == 200 && entry.bytes_out <= held_back_bytes;
    if (!is_routine) log::request(entry);
    if (const double slow = shared_->config.slow_seconds; slow > 0 && entry.seconds >= slow) {
        log::slow_request(entry, request.id(), request.shown_program().value_or(""));
    }
}

}  // namespace eindb::server
