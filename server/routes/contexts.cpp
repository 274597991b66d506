// Locals that last from one program to the next.

#include "protocol/formats/json/data.h"
#include "protocol/language/namespace.h"
#include "server/request/request.h"
#include "server/routes/common/ttl.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace payload {

constexpr std::string_view context_schemas = R"({
    "Context": {
      "type": "object", "required": ["id", "locals"],
      "properties": {"id": {"type": "string"},
                     "locals": {"type": "array", "items": {"type": "string"}}}}})";
constexpr Payload context = json_payload("Context", context_schemas);

}  // namespace payload

namespace {

std::string context_json(const std::string& id, const language::Bindings& locals) {
    std::string names;
    for (const auto& local : locals)
        names.append(names.empty() ? "" : ",").append(json_string(local.first));
    return fmt::format(R"({{"id":{},"locals":[{}]}})", json_string(id), names);
}

void create_context(Request& request) {
    const std::string id = request.contexts().create(request.owner(), ttl_of(request.arguments()));
    request.reply_json(201, context_json(id, {}));
}

void describe_context(Request& request) {
    const std::string id = request.path_argument(0);
    std::string reply = context_json(id, request.contexts().borrow(id, request.owner())->locals());
    request.reply_json(200, std::move(reply));
}

void end_context(Request& request) {
    request.contexts().end(request.path_argument(0), request.owner());
    request.reply_without_body(204);
}

}  // namespace

Routes context_routes() {
    return {
        {.methods = "POST",
         .path = "/v1/contexts",
         .access = AccessLevel::read,
         .handle = create_context,
         .id = "create_context",
         .summary = "Open a context, in which programs keep their locals",
         .parameters = {&parameter::ttl},
         .gives = payload::context,
         .statuses = {201}},
        {.methods = "GET",
         .path = "/v1/contexts/{id}",
         .access = AccessLevel::read,
         .handle = describe_context,
         .id = "describe_context",
         .summary = "List the locals of a context",
         .gives = payload::context},
        {.methods = "DELETE",
         .path = "/v1/contexts/{id}",
         .access = AccessLevel::read,
         .handle = end_context,
         .id = "end_context",
         .summary = "End a context",
         .gives = payload::none,
         .statuses = {204}},
    };
}

}  // namespace eindb::server
