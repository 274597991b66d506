// The past of a prefix: listing it, waiting for more, going back, and pruning.

#include <set>

#include "server/routes/common/content.h"
#include "server/routes/common/database_handle.h"
#include "server/routes/common/json.h"
#include "server/routes/common/paging.h"
#include "server/routes/common/parameters.h"
#include "server/routes/common/replacing.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace parameter {

constexpr UrlParameter before_commit{"before", Kind::natural,
                                     "Only what is older than this commit."};
constexpr UrlParameter changed_since{"since", Kind::natural, "The `commit` of the reply before."};
constexpr UrlParameter wait_for_change{"wait", Kind::number,
                                       "The most seconds to wait for a change; 0 unless set.", "0"};

}  // namespace parameter

namespace payload {

constexpr std::string_view log_schemas = R"({
    "LogEntry": {
      "type": "object", "required": ["commit", "time", "message", "author", "tensors", "deleted"],
      "properties": {"commit": {"type": "integer"},
                     "time": {"type": "string", "format": "date-time"},
                     "message": {"type": ["string", "null"]},
                     "author": {"type": ["string", "null"]},
                     "tensors": {"type": "array", "items": {"type": "string"}},
                     "deleted": {"type": "array", "items": {"type": "string"}}}},
    "Log": {
      "type": "object", "required": ["commits", "next"],
      "properties": {
        "commits": {"type": "array", "items": {"$ref": "#/components/schemas/LogEntry"}},
        "next": {"type": ["integer", "null"]}}}})";
constexpr Payload commit_log = json_payload("Log", log_schemas);

constexpr std::string_view changes_schemas = R"({
    "Changes": {
      "type": "object", "required": ["commit", "changed", "deleted"],
      "properties": {"commit": {"type": "integer"},
                     "changed": {"type": "array", "items": {"type": "string"}},
                     "deleted": {"type": "array", "items": {"type": "string"}}}}})";
constexpr Payload changes = json_payload("Changes", changes_schemas);

}  // namespace payload

namespace {

void get_log(Request& request) {
    const UrlArguments& arguments = request.arguments();
    const storage::LogPage page = DatabaseHandle(request).read()->log(
        prefix_of(arguments), arguments.natural(parameter::before_commit), page_limit(arguments));

    Json commits = Json::array();
    for (const storage::LogEntry& entry : page.commits) {
        commits.push_back({{"commit", entry.commit},
                           {"time", timestamp_text(entry.unix_microseconds)},
                           {"message", or_null(entry.message)},
                           {"author", or_null(entry.author)},
                           {"tensors", entry.tensors},
                           {"deleted", entry.deleted}});
    }
    request.reply_json(200, json_text({{"commits", commits}, {"next", or_null(page.next)}}));
}

void get_changes(Request& request) {
    const UrlArguments& arguments = request.arguments();
    const std::string prefix = prefix_of(arguments);
    const std::optional<std::uint64_t> since = arguments.natural(parameter::changed_since);
    const double wait = arguments.number(parameter::wait_for_change).value_or(0);
    if (wait < 0)
        fail(ErrorCode::bad_request, "wait must be a number of seconds, 0 or more, not {}", wait);

    const auto view = DatabaseHandle(request).read();
    const std::uint64_t commit = view->snapshot();
    if (since > commit) {
        fail(ErrorCode::not_found, "there is no commit {} yet; the latest is {}", *since, commit);
    }
    const storage::NameChanges changes = view->changes(prefix, since.value_or(commit));
    if (since && changes.empty()) request.park_until({.after = commit, .prefix = prefix}, wait);

    request.set_header("Cache-Control", "no-store");
    request.reply_json(
        200, json_text(
                 {{"commit", commit}, {"changed", changes.changed}, {"deleted", changes.deleted}}));
}

void revert_tensors(Request& request) {
    refuse_preconditions(request);
    const std::string prefix = prefix_of(request.arguments());
    const When past = past_of(request.arguments());
    if (storage::is_now(past)) {
        fail(ErrorCode::bad_request, "say with commit=, at= or tag= which state to go back to");
    }
    const bool replaces = replaces_prefix(request.arguments());

    std::optional<std::vector<std::string>> deleted;
    const auto body = [&](storage::Transaction& transaction) {
        const std::string part = past.tag ? transaction.tag(*past.tag).part(prefix) : prefix;
        std::set<std::string> names;
        for (const TensorInfo& info : transaction.revert(part, past)) names.insert(info.name);
        if (!replaces) return;
        if (names.empty()) {
            fail(ErrorCode::not_found,
                 "no name started with '{:.255}' then, so replace=true would only delete; nothing "
                 "was changed",
                 part);
        }
        deleted = drop_others(transaction, part, names);
    };
    request.reply(DatabaseHandle(request).write(body, [&](const storage::WriteResult& outcome) {
        Reply reply = outcome_reply(outcome, std::nullopt, deleted);
        if (outcome.tensors.empty()) {
            reply.warnings.push_back(fmt::format(
                "no name started with '{:.255}' then, so nothing was reverted", prefix));
        }
        return reply;
    }));
}

void prune_prefix(Request& request) {
    refuse_preconditions(request);
    const std::string prefix = prefix_of(request.arguments());
    const auto before = request.arguments().natural(parameter::before_commit);
    if (!before) fail(ErrorCode::bad_request, "say with before= the oldest commit to keep");
    std::size_t matched = 0;
    const auto body = [&](storage::Transaction& transaction) {
        matched = transaction.prune_prefix(prefix, *before);
    };
    request.reply(DatabaseHandle(request).write(body, [&](const storage::WriteResult& outcome) {
        Reply reply = no_content(outcome);
        if (matched == 0) {
            reply.warnings.push_back(
                fmt::format("no name starts with '{:.255}', so nothing was pruned", prefix));
        }
        return reply;
    }));
}

}  // namespace

Routes history_routes() {
    return {
        {.methods = "GET",
         .path = "/v1/log",
         .access = AccessLevel::read,
         .handle = get_log,
         .id = "log",
         .summary = "List the kept commits of a prefix, newest first",
         .parameters = {&parameter::prefix, &parameter::before_commit, &parameter::limit,
                        &parameter::txn},
         .gives = payload::commit_log,
         .queue = QueueKind::read},
        {.methods = "GET",
         .path = "/v1/changes",
         .access = AccessLevel::read,
         .handle = get_changes,
         .id = "changes",
         .summary = "Wait for names to change after a commit",
         .parameters = {&parameter::prefix, &parameter::changed_since, &parameter::wait_for_change},
         .gives = payload::changes,
         .queue = QueueKind::read},
        {.methods = "POST",
         .path = "/v1/revert",
         .access = AccessLevel::write,
         .handle = revert_tensors,
         .id = "revert",
         .summary = "Write a past state as new versions",
         .parameters = UrlParameters{&parameter::prefix, &parameter::replace} + past_parameters() +
                       writing_parameters(),
         .gives = payload::commit},
        {.methods = "DELETE",
         .path = "/v1/history",
         .access = AccessLevel::write,
         .handle = prune_prefix,
         .id = "prune_prefix",
         .summary = "Drop the old versions under a prefix",
         .parameters =
             UrlParameters{&parameter::prefix, &parameter::before_commit} + writing_parameters(),
         .gives = payload::none,
         .statuses = {204}},
    };
}

}  // namespace eindb::server
