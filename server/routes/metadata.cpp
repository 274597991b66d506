// What is known about tensors, apart from their values.

#include <algorithm>
#include <ctime>

#include "protocol/formats/json/data.h"
#include "protocol/formats/json/syntax.h"
#include "server/routes/content.h"
#include "server/routes/handlers.h"
#include "server/routes/json.h"
#include "server/routes/parameters.h"
#include "server/routes/session.h"

namespace eindb::server {
namespace {

/// A page of tensors ends early past this size, since attrs may be large.
constexpr std::size_t max_page_bytes = std::size_t{8} << 20U;

std::size_t page_limit(const Arguments& arguments) {
    constexpr Index usual = 1000;
    constexpr Index most = 100'000;
    const Index limit = arguments.natural(parameter::limit).value_or(usual);
    if (limit == 0) fail(ErrorCode::bad_request, "the parameter 'limit' must be at least 1");
    return std::min(limit, most);
}

std::string timestamp_text(std::int64_t unix_microseconds) {
    constexpr std::int64_t per_second = 1'000'000;
    const std::time_t seconds = unix_microseconds / per_second;
    std::tm utc{};
    gmtime_r(&seconds, &utc);
    return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", utc.tm_year + 1900,
                       utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
                       unix_microseconds % per_second);
}

template <class T>
Json or_null(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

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

storage::InfoPatch read_info_patch(Call& call) {
    const nlohmann::json body = parse_patch(call.read_text(call.body()));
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

}  // namespace

void list_tensors(Call& call) {
    constexpr std::size_t batch = 32;
    const Arguments& arguments = call.arguments();
    const std::string prefix = arguments.text(parameter::prefix).value_or("");
    std::size_t wanted = page_limit(arguments);
    const Session session(call);
    const auto view = session.read();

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
    call.reply_json(200, fmt::format(R"({{"tensors":[{}],"next":{}}})", tensors,
                                     next ? json_string(*next) : "null"));
}

void get_info(Call& call) {
    const TensorState tensor(call);
    set_etag(call, tensor.info());
    call.reply_json(200, info_text(tensor.info()));
}

void patch_info(Call& call) {
    const std::string name = tensor_name(call);
    const Session session(call);
    const storage::InfoPatch patch = read_info_patch(call);
    const TensorInfo info = session.write_tensor(
        name, [&](storage::Transaction& transaction) { transaction.update_info(name, patch); });
    call.reply_json(200, info_text(info));
}

void get_history(Call& call) {
    const Arguments& arguments = call.arguments();
    const TensorState tensor(call);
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
                            {"shape", version.shape},
                            {"whole", version.whole}});
    }
    call.reply_json(200, json_text({{"versions", versions}, {"next", or_null(page.next)}}));
}

void prune_history(Call& call) {
    const std::string name = tensor_name(call);
    const auto before = call.arguments().natural(parameter::before);
    if (!before) fail(ErrorCode::bad_request, "say with before= which versions to drop");
    Session(call).write([&](storage::Transaction& transaction) {
        check_preconditions(call, transaction, name);
        transaction.prune(name, *before);
    });
    call.reply_without_body(204);
}

void verify_tensor(Call& call) {
    const TensorState tensor(call);
    const storage::Verification checked = tensor.view().verify(tensor.info().name);
    call.reply_json(200, json_text({{"ok", true},
                                    {"name", tensor.info().name},
                                    {"versions", checked.versions},
                                    {"hashes", checked.hashes},
                                    {"bytes", checked.bytes}}));
}

}  // namespace eindb::server
