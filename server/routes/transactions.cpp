// Work that spans requests, or reaches back in time.

#include "protocol/formats/json/data.h"
#include "server/routes/content.h"
#include "server/routes/handlers.h"
#include "server/routes/parameters.h"
#include "server/routes/session.h"

namespace eindb::server {

void begin_transaction(Call& call) {
    const std::string id = call.database().begin(call.arguments().text(parameter::message));
    call.reply_json(201, fmt::format(R"({{"id":{}}})", json_string(id)));
}

void commit_transaction(Call& call) {
    refuse_preconditions(call);
    const storage::Outcome outcome =
        call.database().commit(call.path_argument(0), call.arguments().text(parameter::message));
    call.note_commit();
    reply_outcome(call, outcome);
}

void abort_transaction(Call& call) {
    call.database().abort(call.path_argument(0));
    call.reply_without_body(204);
}

void create_snapshot(Call& call) {
    constexpr double usual_ttl = 600;
    constexpr double longest_ttl = 366 * 24 * 3600;
    const double ttl = call.arguments().number(parameter::ttl).value_or(usual_ttl);
    if (ttl <= 0 || ttl > longest_ttl) {
        fail(ErrorCode::bad_request, "ttl must be above 0 seconds and at most a year, not {}", ttl);
    }
    const storage::SnapshotInfo snapshot = call.database().create_snapshot(storage::Seconds(ttl));
    call.reply_json(
        201, fmt::format(R"({{"id":{},"commit":{}}})", json_string(snapshot.id), snapshot.commit));
}

void end_snapshot(Call& call) {
    call.database().end_snapshot(call.path_argument(0));
    call.reply_without_body(204);
}

void revert_tensors(Call& call) {
    refuse_preconditions(call);
    const std::string prefix = call.arguments().text(parameter::prefix).value_or("");
    const When past = past_of(call.arguments());
    if (!past.commit && !past.unix_microseconds) {
        fail(ErrorCode::bad_request, "say with commit= or at= which state to go back to");
    }
    reply_outcome(call, Session(call).write([&](storage::Transaction& transaction) {
        transaction.revert(prefix, past);
    }));
}

}  // namespace eindb::server
