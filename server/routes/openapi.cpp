// Describes the route table in OpenAPI 3.1.

#include "protocol/formats/format.h"
#include "server/call.h"
#include "server/routes/handlers.h"
#include "server/routes/json.h"
#include "server/routes/schemas.h"
#include "server/text.h"

namespace eindb::server {
namespace {

Json with_schema(std::string_view name) {
    return {{"schema", {{"$ref", fmt::format("#/components/schemas/{}", name)}}}};
}

Json json_content(std::string_view schema) { return {{json_type, with_schema(schema)}}; }

/// Adds the media types of the formats that have the function `ability`.
template <class Function>
Json with_formats(Json content, Function Format::* ability) {
    for (const Format& format : formats()) {
        const std::string media_type(format.media_type.substr(0, format.media_type.find(';')));
        if (format.*ability != nullptr) content.emplace(media_type, Json::object());
    }
    return content;
}

Json content_of(Payload payload) {
    const Json any = Json::object();
    switch (payload) {
        case Payload::none: break;
        case Payload::tensor: return with_formats(json_content("TensorInput"), &Format::read);
        case Payload::archive:
            // The first bytes tell the format of an upload without a specific type.
            return with_formats(Json::object({{"application/octet-stream", any}}),
                                &Format::read_many);
        case Payload::result: return with_formats(json_content("Result"), &Format::write);
        case Payload::program:
            return {{"text/plain", with_schema("Program")},
                    {json_type, with_schema("Query")},
                    {"multipart/form-data", with_schema("QueryForm")}};
        case Payload::info: return json_content("Info");
        case Payload::info_patch: return json_content("InfoPatch");
        case Payload::appended: return json_content("Appended");
        case Payload::listing: return json_content("Listing");
        case Payload::history: return json_content("History");
        case Payload::summary: return {{"text/plain", any}, {json_type, with_schema("Summary")}};
        case Payload::commit: return json_content("Commit");
        case Payload::transaction: return json_content("Transaction");
        case Payload::snapshot: return json_content("Snapshot");
        case Payload::verdict: return json_content("Verdict");
        case Payload::object: return json_content("Object");
        case Payload::json: return {{json_type, any}};
        case Payload::text: return {{"text/plain", any}};
        case Payload::bytes: return {{"*/*", any}};
    }
    return nullptr;
}

Json schema_of(const Parameter& parameter) {
    Json schema{{"type", "string"}};
    switch (parameter.kind) {
        case Parameter::Kind::text:
        case Parameter::Kind::shape: break;
        case Parameter::Kind::word: schema["minLength"] = 1; break;
        case Parameter::Kind::flag: schema["type"] = "boolean"; break;
        case Parameter::Kind::natural: schema = {{"type", "integer"}, {"minimum", 0}}; break;
        case Parameter::Kind::number: schema["type"] = "number"; break;
    }
    if (!parameter.examples.empty()) schema["examples"] = split(parameter.examples, ' ');
    return schema;
}

/// OpenAPI cannot say that an argument spans segments.
std::string path_template(std::string_view path) {
    return path.ends_with("...}") ? std::string(path.substr(0, path.size() - 4)) + '}'
                                  : std::string(path);
}

Json parameters_of(const Route& route) {
    Json parameters = Json::array();
    const std::string path = path_template(route.path);
    for (const std::string_view segment : split(path, '/')) {
        if (!segment.starts_with('{')) continue;
        parameters.push_back({{"name", segment.substr(1, segment.size() - 2)},
                              {"in", "path"},
                              {"required", true},
                              {"schema", {{"type", "string"}, {"minLength", 1}}}});
    }
    for (const Parameter* parameter : route.parameters) {
        parameters.push_back({{"name", parameter->name},
                              {"in", "query"},
                              {"description", parameter->description},
                              {"schema", schema_of(*parameter)}});
    }
    return parameters;
}

Json responses_of(const Route& route) {
    Json responses;
    for (const int status : route.statuses) {
        Json& response = responses[std::to_string(status)];
        response["description"] = status == 304 ? "The ETag has not changed" : "Success";
        if (status < 204) response["content"] = content_of(route.gives);
    }
    responses["default"] = {
        {"description", "An error"},
        {"content", json_content(route.describe_error == error_reply ? "Error" : "Object")}};
    return responses;
}

Json operation_of(const Route& route, std::string_view id) {
    constexpr std::array access_names{"open", "read", "write"};
    Json operation{{"operationId", id},
                   {"summary", route.summary},
                   {"x-access", access_names.at(static_cast<std::size_t>(route.access))},
                   {"parameters", parameters_of(route)},
                   {"responses", responses_of(route)}};
    if (route.takes != Payload::none) operation["requestBody"]["content"] = content_of(route.takes);
    if (route.access == Access::open) operation["security"] = Json::array();
    return operation;
}

std::string describe_api() {
    Json document = Json::parse(openapi_frame);
    document["info"]["version"] = EINDB_VERSION;
    for (const Route& route : routes()) {
        for (const std::string_view method : split(route.methods, ' ')) {
            std::string key(method);
            for (char& letter : key) letter = static_cast<char>(letter - 'A' + 'a');
            const bool is_first = route.methods.starts_with(method);
            document["paths"][path_template(route.path)][key] = operation_of(
                route, is_first ? std::string(route.id) : fmt::format("{}_by_{}", route.id, key));
        }
    }
    return json_text(document);
}

}  // namespace

void get_openapi(Call& call) {
    static const std::string document = describe_api();
    call.reply_json(200, document);
}

}  // namespace eindb::server
