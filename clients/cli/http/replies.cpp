#include "clients/cli/http/replies.h"

#include <fmt/format.h>

#include <algorithm>

#include "clients/cli/http/json.h"

namespace eindb::cli {

namespace {

TensorEntry tensor_entry(const Json& info) {
    const Json& stored_bytes = info.at("stored_bytes");
    return {.name = plain(info.at("name")),
            .layout = plain(info.at("layout")),
            .dtype = plain(info.at("dtype")),
            .shape = plain(info.at("shape")),
            .chain = plain(info.at("chain")),
            .version = plain(info.at("version")),
            .stored_bytes = stored_bytes.is_null() ? 0 : stored_bytes.get<std::uint64_t>(),
            .json = info.dump()};
}

VersionEntry version_entry(const Json& version) {
    return {.version = plain(version.at("version")),
            .commit = plain(version.at("commit")),
            .time = plain(version.at("time")),
            .shape = plain(version.at("shape")),
            .hash = plain(version.at("hash")),
            .message = plain(version.at("message")),
            .json = version.dump()};
}

RequestEntry request_entry(const Json& request) {
    const Json& progress = request.at("progress");
    return {.id = plain(request.at("id")),
            .author = plain(request.at("author")),
            .method = plain(request.at("method")),
            .path = plain(request.at("path")),
            .program = plain(request.at("program")),
            .seconds = request.at("seconds").get<double>(),
            .is_waiting = request.at("waiting").get<bool>(),
            .pass = plain(request.at("pass")),
            .progress = progress.is_null() ? std::nullopt : std::optional(progress.get<double>()),
            .json = request.dump()};
}

}  // namespace

Refusal parse_refusal(long status, std::string_view body) {
    try {
        const Json error = Json::parse(body).at("error");
        const std::string code = plain(error.at("code"));
        std::string message =
            fmt::format("{}: {}", printable(code), printable(plain(error.at("message"))));
        if (status == 401) message += "\nGive the token with --token or EINDB_TOKEN.";
        const TextPosition place{error.value("line", std::size_t{0}),
                                 error.value("column", std::size_t{1})};
        if (place.line == 0 || place.column == 0) return {status, code, message};
        return {status, code, message, place};
    } catch (const Json::exception&) {
        return {status, "",
                fmt::format("the server answered with HTTP status {}: {}", status,
                            printable(first_characters(trim(body), 200)))};
    }
}

std::vector<RequestEntry> parse_requests(std::string_view body) {
    return read_page(body, "requests", request_entry).items;
}

TensorEntry parse_tensor(std::string_view body) { return read_reply(body, tensor_entry); }

Page<TensorEntry> parse_tensors(std::string_view body) {
    return read_page(body, "tensors", tensor_entry);
}

Page<VersionEntry> parse_versions(std::string_view body) {
    return read_page(body, "versions", version_entry);
}

std::vector<OperationEntry> parse_operations(std::string_view body) {
    const auto read_operation = [](const Json& operation) {
        OperationEntry entry{.names = {plain(operation.at("name"))},
                             .signature = plain(operation.at("signature")),
                             .description = plain(operation.at("description"))};
        for (const Json& alias : operation.at("aliases")) entry.names.push_back(plain(alias));
        return entry;
    };
    return read_page<OperationEntry>(body, "operations", read_operation).items;
}

std::optional<std::string> parse_skipped_lines(std::string_view body) {
    return read_reply(body, [](const Json& reply) -> std::optional<std::string> {
        if (!reply.contains("read") || reply["read"].at("skipped").empty()) return std::nullopt;
        constexpr std::size_t most_shown = 10;
        const Json& skipped = reply["read"]["skipped"];
        const std::size_t shown = std::min(skipped.size(), most_shown);
        std::string lines;
        for (std::size_t i = 0; i < shown; ++i) lines += (i > 0 ? ", " : "") + skipped[i].dump();
        const auto count = reply["read"].at("skipped_count").get<std::size_t>();
        return count > shown ? fmt::format("{} and {} more", lines, count - shown) : lines;
    });
}

Table parse_members(std::string_view body) {
    return read_reply(body, [](const Json& object) {
        Table rows;
        for (const auto& member : object.items()) {
            if (!member.value().is_null()) rows.push_back({member.key(), plain(member.value())});
        }
        return rows;
    });
}

std::string parse_member(std::string_view body, const std::string& name) {
    return read_reply(body, [&](const Json& object) { return plain(object.at(name)); });
}

std::vector<std::string> parse_locals(std::string_view body) {
    return read_reply(body, [](const Json& context) {
        return context.at("locals").get<std::vector<std::string>>();
    });
}

std::string parse_plan(std::string_view body) {
    return read_reply(body, [](const Json& explanation) {
        std::string lines;
        for (const Json& step : explanation.at("plan")) lines += printable(plain(step)) + "\n";
        return lines;
    });
}

Findings parse_findings(std::string_view body) {
    return read_reply(body, [](const Json& reply) {
        Findings findings{.count = reply.at(0).get<std::uint64_t>()};
        for (const Json& row : reply.at(1).at("data")) findings.coordinates.push_back(plain(row));
        return findings;
    });
}

std::string quote(std::string_view text) {
    return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace eindb::cli
