// Transactions and snapshots, which span requests.

#include "protocol/formats/json/data.h"
#include "server/routes/common/content.h"
#include "server/routes/common/database_handle.h"
#include "server/routes/common/parameters.h"
#include "server/routes/common/ttl.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace payload {

constexpr std::string_view transaction_schemas = R"({
    "Transaction": {"type": "object", "required": ["id"], "properties": {"id": {"type": "string"}}}})";
constexpr Payload transaction = json_payload("Transaction", transaction_schemas);

constexpr std::string_view snapshot_schemas = R"({
    "Snapshot": {
      "type": "object", "required": ["id", "commit"],
      "properties": {"id": {"type": "string"}, "commit": {"type": "integer"}}}})";
constexpr Payload snapshot = json_payload("Snapshot", snapshot_schemas);

}  // namespace payload

namespace {

void begin_transaction(Request& request) {
    const std::string id = request.database().begin(transaction_options(request));
    request.reply_json(201, fmt::format(R"({{"id":{}}})", json_string(id)));
}

/// The id in the URL. Throws `not_found` unless the caller began that transaction.
std::string own_transaction(const Request& request) {
    std::string id = request.path_argument(0);
    request.database().join(id, request.rights());
    return id;
}

void commit_transaction(Request& request) {
    refuse_preconditions(request);
    const auto commit = [&](const std::optional<storage::Receipt>& receipt) {
        if (receipt) request.database().require_no_receipt(receipt->key);
        try {
            storage::WriteResult outcome = request.database().commit(
                own_transaction(request), request.arguments().text(parameter::message), receipt);
            request.note_commit();
            return outcome;
        } catch (const Error& error) {
            // The transaction has ended, so a second attempt would learn only that.
            if (error.code() == ErrorCode::conflict || error.code() == ErrorCode::cancelled ||
                error.code() == ErrorCode::timeout) {
                keep_failure(request, error);
            }
            throw;
        }
    };
    request.reply(
        answer_write(request, [](const auto& outcome) { return outcome_reply(outcome); }, commit));
}

void abort_transaction(Request& request) {
    request.database().abort(own_transaction(request));
    request.reply_without_body(204);
}

void create_snapshot(Request& request) {
    const storage::SnapshotInfo snapshot = request.database().create_snapshot(
        storage::Seconds(ttl_of(request.arguments())), request.rights());
    request.reply_json(
        201, fmt::format(R"({{"id":{},"commit":{}}})", json_string(snapshot.id), snapshot.commit));
}

void end_snapshot(Request& request) {
    request.database().end_snapshot(request.path_argument(0), request.rights());
    request.reply_without_body(204);
}

}  // namespace

Routes transaction_routes() {
    return {
        {.methods = "POST",
         .path = "/v1/transactions",
         .access = AccessLevel::write,
         .handle = begin_transaction,
         .id = "begin",
         .summary = "Open a transaction",
         .parameters = {&parameter::message, &parameter::isolation},
         .gives = payload::transaction,
         .statuses = {201}},
        {.methods = "POST",
         .path = "/v1/transactions/{id}/commit",
         .access = AccessLevel::write,
         .handle = commit_transaction,
         .id = "commit",
         .summary = "Commit a transaction",
         .parameters = {&parameter::message},
         .gives = payload::commit},
        {.methods = "DELETE",
         .path = "/v1/transactions/{id}",
         .access = AccessLevel::write,
         .handle = abort_transaction,
         .id = "abort",
         .summary = "Abandon a transaction",
         .gives = payload::none,
         .statuses = {204}},
        {.methods = "POST",
         .path = "/v1/snapshots",
         .access = AccessLevel::read,
         .handle = create_snapshot,
         .id = "create_snapshot",
         .summary = "Keep the latest commit readable",
         .parameters = {&parameter::ttl},
         .gives = payload::snapshot,
         .statuses = {201}},
        {.methods = "DELETE",
         .path = "/v1/snapshots/{id}",
         .access = AccessLevel::read,
         .handle = end_snapshot,
         .id = "end_snapshot",
         .summary = "End a snapshot",
         .gives = payload::none,
         .statuses = {204}},
    };
}

}  // namespace eindb::server
