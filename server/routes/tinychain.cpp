#include "protocol/tinychain/adapter.h"
#include "server/base/spool.h"
#include "server/routes/common/database_handle.h"
#include "server/routes/common/parameters.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace parameter {

constexpr UrlParameter key{"key", Kind::word, "The key of a TinyChain call, as JSON.", "null [0]"};

}  // namespace parameter

namespace payload {

constexpr Payload any_json{.forms = {{{json_type}}}};

}  // namespace payload

namespace {

tinychain::Verb tinychain_verb(std::string_view method) {
    if (method == "PUT") return tinychain::Verb::put;
    return method == "POST" ? tinychain::Verb::post : tinychain::Verb::get;
}

/// Returns false, having sent nothing, if the request turns out to write and is allowed to.
bool answer_without_writing(Request& request, const tinychain::ParsedRequest& parsed,
                            std::uint64_t seed) {
    const auto view = DatabaseHandle(request).read();
    tinychain::BackendOver backend(*view);
    tinychain::Reply reply;
    try {
        reply = parsed.run(backend, seed);
    } catch (const Error& error) {
        if (error.code() == ErrorCode::forbidden && request.access() == AccessLevel::write)
            return false;
        throw;
    }
    if (reply.may_refuse) reply.content = spool(*reply.content);
    request.stream(json_type, *reply.content);
    return true;
}

/// Computes the whole reply before the commit, so that its failure can still change nothing.
void answer_writing(Request& request, const tinychain::ParsedRequest& parsed, std::uint64_t seed) {
    refuse_preconditions(request);
    request.restart_clock();
    Reply reply;
    const auto body = [&](storage::Transaction& transaction) {
        tinychain::BackendOver backend(transaction);
        reply = Reply::computed(json_type, *parsed.run(backend, seed).content);
    };
    if (parsed.is_hypothetical()) {
        request.database().write({.dry_run = true, .rights = request.rights()}, body);
        request.reply(reply);
    } else {
        request.reply(
            DatabaseHandle(request).write(body, [&](const auto& /*outcome*/) { return reply; }));
    }
}

/// Any op of a service may write, whatever its verb, and only running it tells.
void answer_tinychain(Request& request, std::string path) {
    const tinychain::Verb verb = tinychain_verb(request.method());
    const tinychain::ParsedRequest parsed(
        verb, std::move(path), request.arguments().text(parameter::key),
        verb == tinychain::Verb::get ? std::string() : request.read_text(request.body()));
    const std::uint64_t seed = fresh_seed();
    const bool will_write = verb == tinychain::Verb::put && request.access() == AccessLevel::write;
    if (will_write || !answer_without_writing(request, parsed, seed)) {
        answer_writing(request, parsed, seed);
    }
}

void run_hypothetical(Request& request) { answer_tinychain(request, "/transact/hypothetical"); }
void call_state(Request& request) {
    answer_tinychain(request, "/state/" + request.path_argument(0));
}
void call_service(Request& request) {
    answer_tinychain(request, "/service/" + request.path_argument(0));
}

ErrorReply tinychain_error(const Error& error) {
    const int status = error.code() == ErrorCode::timeout ? 408 : error_reply(error).status;
    return {status == 422 ? 400 : status, tinychain::error_json(error)};
}

}  // namespace

Routes tinychain_routes() {
    return {
        {.methods = "POST",
         .path = "/transact/hypothetical",
         .access = AccessLevel::read,
         .handle = run_hypothetical,
         .id = "tinychain_graph",
         .summary = "Run a TinyChain op graph",
         .takes = payload::any_json,
         .gives = payload::any_json,
         .describe_error = tinychain_error},
        {.methods = "GET POST PUT",
         .path = "/state/{path...}",
         .access = AccessLevel::read,
         .handle = call_state,
         .id = "tinychain_state",
         .summary = "Call a TinyChain constructor",
         .parameters = {&parameter::key},
         .takes = payload::any_json,
         .gives = payload::any_json,
         .describe_error = tinychain_error},
        {.methods = "GET POST",
         .path = "/service/{path...}",
         .access = AccessLevel::read,
         .handle = call_service,
         .id = "tinychain_call",
         .summary = "Call a TinyChain service",
         .parameters = {&parameter::key},
         .takes = payload::any_json,
         .gives = payload::any_json,
         .describe_error = tinychain_error},
        {.methods = "PUT",
         .path = "/service/{path...}",
         .access = AccessLevel::write,
         .handle = call_service,
         .id = "tinychain_put",
         .summary = "Install or write a TinyChain service",
         .parameters = {&parameter::key},
         .takes = payload::any_json,
         .gives = payload::any_json,
         .describe_error = tinychain_error},
    };
}

}  // namespace eindb::server
