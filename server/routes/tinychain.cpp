#include "protocol/tinychain/adapter.h"
#include "server/routes/handlers.h"
#include "server/routes/parameters.h"
#include "server/routes/session.h"
#include "server/spool.h"

namespace eindb::server {
namespace {

tinychain::Verb tinychain_verb(std::string_view method) {
    if (method == "PUT") return tinychain::Verb::put;
    return method == "POST" ? tinychain::Verb::post : tinychain::Verb::get;
}

/// Returns false, having sent nothing, if the request turns out to write and is allowed to.
bool answer_without_writing(Call& call, const tinychain::Request& request, std::uint64_t seed) {
    const auto view = Session(call).read();
    tinychain::StoreOver store(*view);
    tinychain::Reply reply;
    try {
        reply = request.run(store, seed);
    } catch (const Error& error) {
        if (error.code() == ErrorCode::forbidden && call.access() == Access::write) return false;
        throw;
    }
    if (reply.may_refuse) reply.content = spool(*reply.content);
    call.stream(json_type, *reply.content);
    return true;
}

/// Computes the whole reply before the commit, so that its failure can still change nothing.
void answer_writing(Call& call, const tinychain::Request& request, std::uint64_t seed) {
    refuse_preconditions(call);
    StreamPtr content;
    const auto body = [&](storage::Transaction& transaction) {
        tinychain::StoreOver store(transaction);
        content = spool(*request.run(store, seed).content);
    };
    if (request.is_hypothetical()) {
        call.database().write({.dry_run = true}, body);
    } else {
        Session(call).write(body);
    }
    call.stream(json_type, *content);
}

/// Any op of a service may write, whatever its verb, and only running it tells.
void answer_tinychain(Call& call, std::string path) {
    const tinychain::Verb verb = tinychain_verb(call.method());
    const tinychain::Request request(
        verb, std::move(path), call.arguments().text(parameter::key),
        verb == tinychain::Verb::get ? std::string() : call.read_text(call.body()));
    const std::uint64_t seed = fresh_seed();
    const bool will_write = verb == tinychain::Verb::put && call.access() == Access::write;
    if (will_write || !answer_without_writing(call, request, seed)) {
        answer_writing(call, request, seed);
    }
}

}  // namespace

void run_hypothetical(Call& call) { answer_tinychain(call, "/transact/hypothetical"); }
void call_state(Call& call) { answer_tinychain(call, "/state/" + call.path_argument(0)); }
void call_service(Call& call) { answer_tinychain(call, "/service/" + call.path_argument(0)); }

ErrorReply tinychain_error(const Error& error) {
    const int status = error.code() == ErrorCode::timeout ? 408 : error_reply(error).status;
    return {status == 422 ? 400 : status, tinychain::error_json(error)};
}

}  // namespace eindb::server
