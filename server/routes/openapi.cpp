// Describes the route table in OpenAPI 3.1, and lists the table of formats.

#include <algorithm>

#include "protocol/formats/format.h"
#include "server/base/text.h"
#include "server/request/request.h"
#include "server/routes/common/json.h"
#include "server/routes/common/program_listing.h"
#include "server/routes/common/schemas.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace {

Json with_schema(std::string_view name) {
    return {{"schema", {{"$ref", fmt::format("#/components/schemas/{}", name)}}}};
}

Json json_content(std::string_view schema) { return {{json_type, with_schema(schema)}}; }

bool is_among(const Format& format, Payload::Formats wanted) {
    switch (wanted) {
        case Payload::Formats::none: break;
        case Payload::Formats::readable: return format.read != nullptr;
        case Payload::Formats::writable: return format.write != nullptr;
        case Payload::Formats::archives: return format.read_many != nullptr;
    }
    return false;
}

Json content_of(const Payload& body) {
    Json content;
    for (const auto& [media_type, schema] : body.forms) {
        if (media_type.empty()) continue;
        content[std::string(media_type)] = schema.empty() ? Json::object() : with_schema(schema);
    }
    for (const Format& format : formats()) {
        const std::string media_type(format.media_type.substr(0, format.media_type.find(';')));
        if (is_among(format, body.formats)) content.emplace(media_type, Json::object());
    }
    return content;
}

Json schema_of(const UrlParameter& parameter) {
    Json schema{{"type", "string"}};
    switch (parameter.kind) {
        case UrlParameter::Kind::text:
        case UrlParameter::Kind::shape: break;
        case UrlParameter::Kind::word: schema["minLength"] = 1; break;
        case UrlParameter::Kind::flag: schema["type"] = "boolean"; break;
        case UrlParameter::Kind::natural: schema = {{"type", "integer"}, {"minimum", 0}}; break;
        case UrlParameter::Kind::number: schema["type"] = "number"; break;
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
    for (const UrlParameter* parameter : route.parameters) {
        parameters.push_back({{"name", parameter->name},
                              {"in", "query"},
                              {"description", parameter->description},
                              {"schema", schema_of(*parameter)}});
    }
    if (route.methods != "GET") {
        parameters.push_back(
            {{"name", "Idempotency-Key"},
             {"in", "header"},
             {"description", "Makes it safe to send a write again."},
             {"schema", {{"type", "string"}, {"minLength", 1}, {"maxLength", 255}}}});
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
    constexpr std::array access_names{"open", "call", "read", "write", "server", "admin"};
    Json operation{{"operationId", id},
                   {"summary", route.summary},
                   {"x-access", access_names.at(static_cast<std::size_t>(route.access))},
                   {"parameters", parameters_of(route)},
                   {"responses", responses_of(route)}};
    if (!route.takes.is_none()) operation["requestBody"]["content"] = content_of(route.takes);
    if (route.access == AccessLevel::open) operation["security"] = Json::array();
    return operation;
}

Json describe_routes() {
    Json document = Json::parse(openapi_frame);
    document["info"]["version"] = EINDB_VERSION;
    for (const Route& route : routes()) {
        for (const std::string_view schemas : {route.takes.schemas, route.gives.schemas}) {
            if (!schemas.empty()) document["components"]["schemas"].update(Json::parse(schemas));
        }
        for (const std::string_view method : split(route.methods, ' ')) {
            std::string key(method);
            for (char& letter : key) letter = static_cast<char>(letter - 'A' + 'a');
            const bool is_first = route.methods.starts_with(method);
            document["paths"][path_template(route.path)][key] = operation_of(
                route, is_first ? std::string(route.id) : fmt::format("{}_by_{}", route.id, key));
        }
    }
    return document;
}

/// A default is Python's source, and becomes the schema's if JSON spells it alike.
Json schema_of_argument(const Json& default_text) {
    if (default_text.is_null()) return Json::object();
    std::string text = default_text.get<std::string>();
    Json schema{{"description", "By default " + text}};
    if (text == "None") text = "null";
    if (text == "True") text = "true";
    if (text == "False") text = "false";
    if (text.find('"') == std::string::npos) std::ranges::replace(text, '\'', '"');
    if (Json::accept(text)) schema["default"] = Json::parse(text);
    return schema;
}

/// `operation`, which calls any stored program, narrowed to one from `callable_programs`.
Json operation_of_program(Json operation, const Json& program) {
    const auto name = program["name"].get<std::string>();
    operation["operationId"] = "program." + name;
    operation["x-program"] = name;
    operation["summary"] = "Call the stored program " + name;
    if (!program["description"].is_null()) {
        const auto description = program["description"].get<std::string>();
        operation["summary"] = description.substr(0, description.find('\n'));
        operation["description"] = description;
    }
    // The first is the name in the path.
    operation["parameters"].erase(0);

    Json schema{{"type", "object"},
                {"additionalProperties", false},
                {"properties", Json::object()},
                {"required", Json::array()}};
    for (const Json& parameter : program["parameters"]) {
        schema["properties"][parameter["name"].get<std::string>()] =
            schema_of_argument(parameter["default"]);
        if (parameter["default"].is_null()) schema["required"].push_back(parameter["name"]);
    }
    for (Json& form : operation["requestBody"]["content"]) form["schema"] = schema;
    return operation;
}

void get_openapi(Request& request) {
    static const Json fixed = describe_routes();
    const Json& call = fixed["paths"]["/v1/programs/{name}"]["post"];
    Json document = fixed;
    for (const Json& program : callable_programs(request)) {
        document["paths"]["/v1/programs/" + program["name"].get<std::string>()]["post"] =
            operation_of_program(call, program);
    }
    request.reply_json(200, json_text(document));
}

void list_formats(Request& request) {
    Json rows = Json::array();
    for (const Format& format : formats()) {
        rows.push_back({{"name", format.name},
                        {"media_type", format.media_type},
                        {"text", format.is_text},
                        {"url_ending", is_url_ending(format.name)},
                        {"read", format.read != nullptr},
                        {"write", format.write != nullptr},
                        {"named_tensors", format.write_many != nullptr && !format.is_for_matrices},
                        {"named_vectors", format.write_many != nullptr},
                        {"sparse", format.holds >= Holds::any_tensor},
                        {"matrix", format.is_for_matrices}});
    }
    request.reply_json(200, json_text({{"formats", rows}}));
}

}  // namespace

Routes openapi_routes() {
    return {
        {.methods = "GET",
         .path = "/openapi.json",
         .access = AccessLevel::call,
         .handle = get_openapi,
         .id = "openapi",
         .summary = "Describe this API",
         .queue = QueueKind::read},
        {.methods = "GET",
         .path = "/v1/formats",
         .access = AccessLevel::read,
         .handle = list_formats,
         .id = "list_formats",
         .summary = "List the file formats, and what each can do",
         .queue = QueueKind::read},
    };
}

}  // namespace eindb::server
