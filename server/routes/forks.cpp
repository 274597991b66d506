// Comparing, forking and merging the tensors under a prefix.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "protocol/formats/format.h"
#include "server/routes/common/content.h"
#include "server/routes/common/database_handle.h"
#include "server/routes/common/json.h"
#include "server/routes/common/parameters.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace parameter {

constexpr UrlParameter diff_from{
    "from", Kind::word,
    "The earlier state: a commit or a tag. For a fork, by default when it was made or last merged.",
    "1 v1"};
constexpr UrlParameter diff_to{"to", Kind::word,
                               "The later state: a commit or a tag; by default now.", "2 v2"};
constexpr UrlParameter from_prefix{"from_prefix", Kind::text,
                                   "The prefix of the earlier state, if it has another."};
constexpr UrlParameter fork_to{"to", Kind::word, "The prefix of the copies.", "trial/"};
constexpr UrlParameter prefer{
    "prefer", Kind::word, "Whose change to keep in a conflict: `fork` or `origin`.", "fork origin"};
constexpr UrlParameter drop_tensors{"drop", Kind::flag, "Deletes the fork's tensors too."};
constexpr UrlParameter force_drop{"force", Kind::flag,
                                  "With `drop`, deletes `block` tensors and their history too."};

}  // namespace parameter

namespace payload {

constexpr std::string_view fork_schemas = R"({
    "Names": {"type": "array", "items": {"type": "string"}},
    "FromTo": {"type": "object", "required": ["from", "to"]},
    "Diff": {
      "type": "object", "required": ["added", "removed", "changed"],
      "properties": {
        "added": {"$ref": "#/components/schemas/Names"},
        "removed": {"$ref": "#/components/schemas/Names"},
        "changed": {"type": "array", "items": {
          "type": "object", "required": ["name", "elements", "max_abs", "non_finite"],
          "properties": {"name": {"type": "string"},
                         "elements": {"type": ["integer", "null"]},
                         "max_abs": {"type": ["number", "null"]},
                         "non_finite": {"type": ["integer", "null"]},
                         "shape": {"$ref": "#/components/schemas/FromTo"},
                         "dtype": {"$ref": "#/components/schemas/FromTo"},
                         "layout": {"$ref": "#/components/schemas/FromTo"},
                         "dims": {"$ref": "#/components/schemas/FromTo"},
                         "attrs": {"$ref": "#/components/schemas/Names"}}}}}},
    "Forks": {
      "type": "object", "required": ["forks"],
      "properties": {"forks": {"type": "array", "items": {
        "type": "object", "required": ["prefix", "origin", "commit"],
        "properties": {"prefix": {"type": "string"}, "origin": {"type": "string"},
                       "commit": {"type": "integer"}}}}}},
    "Merged": {
      "allOf": [{"$ref": "#/components/schemas/Commit"}, {
        "required": ["origin", "added", "removed", "changed", "conflicts", "conflict_count"],
        "properties": {
          "origin": {"type": "string"},
          "added": {"$ref": "#/components/schemas/Names"},
          "removed": {"$ref": "#/components/schemas/Names"},
          "changed": {"$ref": "#/components/schemas/Names"},
          "conflict_count": {"type": "integer"},
          "conflicts": {"type": "array", "items": {
            "type": "object", "required": ["name", "kind"],
            "properties": {
              "name": {"type": "string"},
              "kind": {"enum": ["elements", "attrs", "dims", "added", "removed", "type"]},
              "elements": {"type": "integer"},
              "slice": {"type": "string"},
              "first": {"type": "array", "items": {"$ref": "#/components/schemas/Shape"}},
              "attrs": {"$ref": "#/components/schemas/Names"}}}}}}]}})";

constexpr Payload diff = json_payload("Diff", fork_schemas);
constexpr Payload forks = json_payload("Forks", fork_schemas);
constexpr Payload merged = json_payload("Merged", fork_schemas);

}  // namespace payload

namespace {

Json change_json(const storage::TensorChange& change) {
    Json entry{{"name", change.name},
               {"elements", nullptr},
               {"max_abs", nullptr},
               {"non_finite", nullptr}};
    if (const auto& values = change.values) {
        entry["elements"] = values->elements;
        entry["max_abs"] = values->elements == 0 ? Json(0.0) : or_null(values->max_abs);
        entry["non_finite"] = values->non_finite;
    }
    const auto note = [&](const char* what, const Json& from, const Json& to) {
        if (from != to) entry[what] = {{"from", from}, {"to", to}};
    };
    note("shape", change.old_type.shape, change.new_type.shape);
    note("dtype", to_string(change.old_type.dtype), to_string(change.new_type.dtype));
    note("layout", to_string(change.old_type.layout), to_string(change.new_type.layout));
    note("dims", or_null(change.old_dims), or_null(change.new_dims));
    if (!change.attrs.empty()) entry["attrs"] = change.attrs;
    return entry;
}

/// Adds as many of the conflicts as a client would read of an error, and their number.
void add_conflicts(Json& object, const std::vector<storage::MergeConflict>& conflicts) {
    constexpr std::size_t most_bytes = 512 << 10U;
    Json listed = Json::array();
    std::size_t bytes = 0;
    for (const storage::MergeConflict& conflict : conflicts) {
        Json entry{{"name", conflict.name}, {"kind", name_of(conflict.kind)}};
        if (const storage::Places& places = conflict.elements; places.count > 0) {
            entry["elements"] = places.count;
            entry["slice"] = slice_around(places);
            entry["first"] = places.first;
        }
        if (!conflict.attrs.empty()) entry["attrs"] = conflict.attrs;
        bytes += json_text(entry).size();
        if (bytes > most_bytes) break;
        listed.push_back(std::move(entry));
    }
    object["conflicts"] = std::move(listed);
    object["conflict_count"] = conflicts.size();
}

/// No tag's name is all digits.
When commit_or_tag(const UrlArguments& arguments, const UrlParameter& parameter) {
    const std::optional<std::string> text = arguments.text(parameter);
    if (text && text->find_first_not_of("0123456789") == std::string::npos)
        return {.commit = arguments.natural(parameter)};
    return {.tag = text};
}

storage::Prefer parse_prefer(std::string_view side) {
    if (side == "fork") return storage::Prefer::fork;
    if (side == "origin") return storage::Prefer::origin;
    fail(ErrorCode::bad_request, "prefer must be fork or origin, not '{:.100}'", side);
}

std::string prefix_of_fork(const Request& request) {
    refuse_preconditions(request);
    if (auto prefix = request.arguments().text(parameter::prefix)) return std::move(*prefix);
    fail(ErrorCode::bad_request, "say with prefix= which fork is meant");
}

/// Calls `attempt` with the commit of the base, if `prefix` is a fork. Another request may merge or
/// end the fork meanwhile, and so free that state; then it starts again.
template <class Attempt>
auto with_base(const DatabaseHandle& database, std::string_view prefix, Attempt attempt) {
    const auto present_base = [&] {
        const std::optional<storage::ForkInfo> fork = database.read()->find_fork(prefix);
        return fork ? std::optional(fork->commit) : std::nullopt;
    };
    while (true) {
        const std::optional<std::uint64_t> base = present_base();
        try {
            return attempt(base);
        } catch (const Error& error) {
            if (error.code() != ErrorCode::version_gone || present_base() == base) throw;
        }
    }
}

void diff_tensors(Request& request) {
    const UrlArguments& arguments = request.arguments();
    const std::string prefix = prefix_of(arguments);
    const storage::PrefixState from{arguments.text(parameter::from_prefix).value_or(prefix),
                                    commit_or_tag(arguments, parameter::diff_from)};
    const storage::PrefixState to{prefix, commit_or_tag(arguments, parameter::diff_to)};
    const DatabaseHandle database(request);
    const auto since_base = [&](std::optional<std::uint64_t> base) {
        if (base) return database.read()->diff({prefix, {.commit = base}}, to);
        fail(ErrorCode::bad_request,
             "'{:.255}' is not a fork, so say with from= which commit or tag to compare it with",
             prefix);
    };

    const storage::PrefixDifference found =
        arguments.has(parameter::diff_from) || arguments.has(parameter::from_prefix)
            ? database.read()->diff(from, to)
            : with_base(database, prefix, since_base);
    if (found.compared == 0)
        request.warn(fmt::format("no name starts with '{:.255}' in either state", prefix));
    Json changed = Json::array();
    for (const storage::TensorChange& change : found.changed)
        changed.push_back(change_json(change));
    request.reply_json(
        200, json_text({{"added", found.added}, {"removed", found.removed}, {"changed", changed}}));
}

void fork_tensors(Request& request) {
    refuse_preconditions(request);
    const UrlArguments& arguments = request.arguments();
    const std::optional<std::string> to = arguments.text(parameter::fork_to);
    if (!to) fail(ErrorCode::bad_request, "say with to= which prefix the fork is to have");
    const When past = past_of(arguments);
    const Chain chain = arguments.parsed(parameter::chain, parse_chain).value_or(Chain::sync);

    const auto body = [&](storage::Transaction& transaction) {
        std::optional<std::string> prefix = arguments.text(parameter::prefix);
        if (!prefix) prefix = past.tag ? transaction.tag(*past.tag).prefix : "";
        transaction.fork({*prefix, past}, *to, chain);
        for (const std::string& name : transaction.names(*to)) validate_addressable_name(name);
    };
    request.reply(DatabaseHandle(request).write(
        body, [](const storage::WriteResult& outcome) { return outcome_reply(outcome); }));
}

Reply merge_reply(const storage::MergeReport& report, const storage::WriteResult& outcome) {
    Json reply{{"commit", or_null(outcome.commit)},
               {"origin", report.origin},
               {"added", report.added},
               {"removed", report.removed},
               {"changed", report.changed}};
    add_conflicts(reply, report.conflicts);
    reply["tensors"] = Json::array();
    for (const TensorInfo& info : outcome.tensors)
        reply["tensors"].push_back(Json::parse(info_text(info)));
    return Reply::json(200, json_text(reply));
}

void merge_tensors(Request& request) {
    const std::string prefix = prefix_of_fork(request);
    const auto prefer = request.arguments().parsed(parameter::prefer, parse_prefer);
    storage::MergeReport report;
    const auto body = [&](storage::Transaction& transaction) {
        report = transaction.merge(prefix, prefer);
        for (const std::string& name : report.added) validate_addressable_name(name);
    };
    const auto answer = [&](const storage::WriteResult& outcome) {
        return merge_reply(report, outcome);
    };
    const DatabaseHandle database(request);
    try {
        request.reply(
            with_base(database, prefix, [&](auto) { return database.write(body, answer); }));
    } catch (const storage::UnsettledMerge& unsettled) {
        const ErrorReply plain = error_reply(unsettled);
        Json detailed = Json::parse(plain.body);
        add_conflicts(detailed["error"], unsettled.conflicts());
        request.reply_error({plain.status, json_text(detailed) + '\n'});
    }
}

void list_forks(Request& request) {
    Json forks = Json::array();
    const DatabaseHandle database(request);
    for (const storage::ForkInfo& fork : database.read()->forks())
        forks.push_back(
            {{"prefix", fork.prefix}, {"origin", fork.origin}, {"commit", fork.commit}});
    request.reply_json(200, json_text({{"forks", forks}}));
}

void unfork_tensors(Request& request) {
    const std::string prefix = prefix_of_fork(request);
    const auto body = [&](storage::Transaction& transaction) {
        transaction.unfork(prefix);
        if (!request.arguments().is_on(parameter::drop_tensors)) return;
        const bool force = request.arguments().is_on(parameter::force_drop);
        for (const std::string& name : transaction.names(prefix)) transaction.drop(name, force);
        // Tensors that left the fork earlier may still have a history.
        if (force) transaction.prune_prefix(prefix, UINT64_MAX);
    };
    request.reply(DatabaseHandle(request).write(body, no_content));
}

}  // namespace

Routes fork_routes() {
    namespace p = parameter;
    return {
        {.methods = "GET",
         .path = "/v1/diff",
         .access = AccessLevel::read,
         .handle = diff_tensors,
         .id = "diff",
         .summary = "Compare two states of the tensors under a prefix",
         .parameters = {&p::prefix, &p::diff_from, &p::diff_to, &p::from_prefix, &p::txn},
         .gives = payload::diff},
        {.methods = "POST",
         .path = "/v1/fork",
         .access = AccessLevel::write,
         .handle = fork_tensors,
         .id = "fork",
         .summary = "Copy a prefix, sharing its blocks, so that it can be merged back",
         .parameters = {&p::prefix, &p::fork_to, &p::commit, &p::at, &p::tag, &p::chain,
                        &p::message},
         .gives = payload::commit},
        {.methods = "POST",
         .path = "/v1/merge",
         .access = AccessLevel::write,
         .handle = merge_tensors,
         .id = "merge",
         .summary = "Bring what changed in a fork back to its origin",
         .parameters = {&p::prefix, &p::prefer, &p::dry_run, &p::message},
         .gives = payload::merged},
        {.methods = "GET",
         .path = "/v1/forks",
         .access = AccessLevel::read,
         .handle = list_forks,
         .id = "list_forks",
         .summary = "List the forks",
         .gives = payload::forks,
         .queue = QueueKind::read},
        {.methods = "DELETE",
         .path = "/v1/fork",
         .access = AccessLevel::write,
         .handle = unfork_tensors,
         .id = "unfork",
         .summary = "End a fork, and free what it kept for a merge",
         .parameters =
             UrlParameters{&p::prefix, &p::drop_tensors, &p::force_drop} + writing_parameters(),
         .gives = payload::none,
         .statuses = {204}},
    };
}

}  // namespace eindb::server
