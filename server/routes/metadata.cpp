// What is known about tensors, apart from their values.

#include <algorithm>

#include "protocol/formats/json/data.h"
#include "protocol/formats/json/syntax.h"
#include "server/routes/common/content.h"
#include "server/routes/common/database_handle.h"
#include "server/routes/common/json.h"
#include "server/routes/common/paging.h"
#include "server/routes/common/parameters.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace parameter {

constexpr UrlParameter after{"after", Kind::text, "The `next` of the page before."};
constexpr UrlParameter before{"before", Kind::natural, "Only versions older than this one."};

}  // namespace parameter

namespace payload {

constexpr std::string_view listing_schemas = R"({
    "Listing": {
      "type": "object", "required": ["tensors", "next"],
      "properties": {"tensors": {"$ref": "#/components/schemas/Infos"},
                     "next": {"type": ["string", "null"]}}}})";
constexpr Payload listing = json_payload("Listing", listing_schemas);

constexpr std::string_view info_patch_schemas = R"({
    "InfoPatch": {
      "type": "object", "additionalProperties": false,
      "properties": {"attrs": {"type": "object"},
                     "dims": {"$ref": "#/components/schemas/Dims"},
                     "chain": {"$ref": "#/components/schemas/Chain"}}}})";
constexpr Payload info_patch = json_payload("InfoPatch", info_patch_schemas);

constexpr std::string_view history_schemas = R"({
    "Version": {
      "type": "object",
      "required": ["version", "commit", "time", "hash", "previous", "message", "shape"],
      "properties": {"version": {"type": "integer"},
                     "commit": {"type": "integer"},
                     "time": {"type": "string", "format": "date-time"},
                     "hash": {"type": ["string", "null"]},
                     "previous": {"type": ["string", "null"]},
                     "message": {"type": ["string", "null"]},
                     "author": {"type": ["string", "null"]},
                     "shape": {"$ref": "#/components/schemas/Shape"},
                     "whole": {"type": "boolean"}}},
    "History": {
      "type": "object", "required": ["versions", "next"],
      "properties": {
        "versions": {"type": "array", "items": {"$ref": "#/components/schemas/Version"}},
        "next": {"type": ["integer", "null"]}}}})";
constexpr Payload history = json_payload("History", history_schemas);

constexpr std::string_view verdict_schemas = R"({
    "Verdict": {
      "type": "object", "required": ["ok", "name", "versions", "hashes", "bytes"],
      "properties": {"ok": {"const": true}, "name": {"type": "string"},
                     "versions": {"type": "integer"}, "hashes": {"type": "integer"},
                     "bytes": {"type": "integer"}}}})";
constexpr Payload verdict = json_payload("Verdict", verdict_schemas);

}  // namespace payload

namespace {

/// A page of tensors ends early past this size, since attrs may be large.
constexpr std::size_t max_page_bytes = std::size_t{8} << 20U;

/// Not a `Json`, which takes quadratic time to keep the order of members.
nlohmann::json parse_patch(const std::string& text) {
    if (text.size() > storage::max_attrs_bytes) {
        fail(ErrorCode::too_large, "a patch of the info may have {} bytes at most",
             storage::max_attrs_bytes);
    }
    // This bounds the nesting, over which printing the attrs recurses.
    if (const std::size_t start = text.find('{'); start != std::string::npos) {
        json::any_value(text.data() + start, end_of(text));
    }
    try {
        return nlohmann::json::parse(text);
    } catch (const Json::exception& error) {
        const std::string_view reason = error.what();
        fail(ErrorCode::bad_request, "the body is not JSON: {}",
             reason.substr(reason.find(' ') + 1));
    }
}

std::optional<std::vector<std::string>> dims_of(const nlohmann::json& dims) {
    if (dims.is_null()) return std::nullopt;
    const auto is_text = [](const nlohmann::json& name) { return name.is_string(); };
    if (!dims.is_array() || !std::all_of(dims.begin(), dims.end(), is_text)) {
        fail(ErrorCode::bad_request, "dims must be a list of names, or null to remove them");
    }
    return dims.get<std::vector<std::string>>();
}

storage::InfoPatch read_info_patch(Request& request) {
    const nlohmann::json body = parse_patch(request.read_text(request.body()));
    if (!body.is_object() || body.empty()) {
        fail(ErrorCode::bad_request, "the body must be a JSON object with attrs, dims or chain");
    }
    storage::InfoPatch patch;
    for (const auto& [key, value] : body.items()) {
        if (key == "attrs" && value.is_object()) {
            patch.attrs = value.dump();
        } else if (key == "dims") {
            patch.dims.emplace(dims_of(value));
        } else if (key == "chain" && value.is_string()) {
            patch.chain = parse_chain(value.get<std::string>());
        } else {
            fail(
                ErrorCode::bad_request,
                "cannot patch '{}' with a JSON {}; the info takes attrs (an object), dims (a list) "
                "and chain (a string)",
                key, value.type_name());
        }
    }
    return patch;
}

void list_tensors(Request& request) {
    constexpr std::size_t batch = 32;
    const UrlArguments& arguments = request.arguments();
    const std::string prefix = prefix_of(arguments);
    std::size_t wanted = page_limit(arguments);
    const DatabaseHandle database(request);
    const auto view = database.read();

    std::string tensors;
    std::optional<std::string> next = arguments.text(parameter::after).value_or("");
    while (next && wanted > 0 && tensors.size() < max_page_bytes) {
        storage::TensorPage page = view->list(prefix, *next, std::min(wanted, batch));
        for (const TensorInfo& info : page.tensors) {
            tensors.append(tensors.empty() ? "" : ",").append(info_text(info));
        }
        wanted -= page.tensors.size();
        next = std::move(page.next);
    }
    request.reply_json(200, fmt::format(R"({{"tensors":[{}],"next":{}}})", tensors,
                                        next ? json_string(*next) : "null"));
}

void get_info(Request& request) {
    const RequestedTensor tensor(request);
    if (reply_if_unchanged(request, tensor.info())) return;
    request.reply_json(200, info_text(tensor.info()));
}

void patch_info(Request& request) {
    const std::string name = tensor_name(request);
    const DatabaseHandle database(request);
    const storage::InfoPatch patch = read_info_patch(request);
    request.reply(database.write_tensor(
        name, [&](storage::Transaction& transaction) { transaction.update_info(name, patch); },
        info_reply));
}

void get_history(Request& request) {
    const UrlArguments& arguments = request.arguments();
    const RequestedTensor tensor(request);
    std::uint64_t before = tensor.info().version + 1;
    if (const auto given = arguments.natural(parameter::before)) {
        before = std::min<std::uint64_t>(before, *given);
    }
    const storage::HistoryPage page =
        tensor.view().history(tensor.info().name, before, page_limit(arguments));

    Json versions = Json::array();
    for (const storage::VersionInfo& version : page.versions) {
        versions.push_back({{"version", version.version},
                            {"commit", version.commit},
                            {"time", timestamp_text(version.unix_microseconds)},
                            {"hash", or_null(version.hash)},
                            {"previous", or_null(version.previous)},
                            {"message", or_null(version.message)},
                            {"author", or_null(version.author)},
                            {"shape", version.shape},
                            {"whole", version.whole}});
    }
    request.reply_json(200, json_text({{"versions", versions}, {"next", or_null(page.next)}}));
}

void prune_history(Request& request) {
    const std::string name = tensor_name(request);
    const auto before = request.arguments().natural(parameter::before);
    if (!before) fail(ErrorCode::bad_request, "say with before= which versions to drop");
    const auto body = [&](storage::Transaction& transaction) {
        check_preconditions(request, transaction, name);
        transaction.prune(name, *before);
    };
    request.reply(DatabaseHandle(request).write(body, no_content));
}

void verify_tensor(Request& request) {
    const RequestedTensor tensor(request);
    const storage::Verification checked = tensor.view().verify(tensor.info().name);
    request.reply_json(200, json_text({{"ok", true},
                                       {"name", tensor.info().name},
                                       {"versions", checked.versions},
                                       {"hashes", checked.hashes},
                                       {"bytes", checked.bytes}}));
}

}  // namespace

Routes metadata_routes() {
    return {
        {.methods = "GET",
         .path = "/v1/tensors",
         .access = AccessLevel::read,
         .handle = list_tensors,
         .id = "list_tensors",
         .summary = "List tensors in name order",
         .parameters = UrlParameters{&parameter::prefix, &parameter::after, &parameter::limit} +
                       reading_parameters(),
         .gives = payload::listing,
         .queue = QueueKind::read},
        {.methods = "GET",
         .path = "/v1/tensors/{name}/info",
         .access = AccessLevel::read,
         .handle = get_info,
         .id = "get_info",
         .summary = "Describe a tensor",
         .parameters = version_parameters(),
         .gives = payload::info,
         .statuses = {200, 304},
         .queue = QueueKind::read},
        {.methods = "PATCH",
         .path = "/v1/tensors/{name}/info",
         .access = AccessLevel::write,
         .handle = patch_info,
         .id = "patch_info",
         .summary = "Change a tensor's attrs, dims or chain",
         .parameters = writing_parameters(),
         .takes = payload::info_patch,
         .gives = payload::info},
        {.methods = "GET",
         .path = "/v1/tensors/{name}/history",
         .access = AccessLevel::read,
         .handle = get_history,
         .id = "get_history",
         .summary = "List a tensor's kept versions",
         .parameters = UrlParameters{&parameter::before, &parameter::limit} + version_parameters(),
         .gives = payload::history,
         .queue = QueueKind::read},
        {.methods = "DELETE",
         .path = "/v1/tensors/{name}/history",
         .access = AccessLevel::write,
         .handle = prune_history,
         .id = "prune_history",
         .summary = "Drop old versions of a tensor",
         .parameters = UrlParameters{&parameter::before} + writing_parameters(),
         .gives = payload::none,
         .statuses = {204}},
        {.methods = "GET",
         .path = "/v1/tensors/{name}/verify",
         .access = AccessLevel::read,
         .handle = verify_tensor,
         .id = "verify",
         .summary = "Check a tensor's checksums and hashes",
         .parameters = version_parameters(),
         .gives = payload::verdict},
    };
}

}  // namespace eindb::server
