// The requests that are under way.

#include "server/request/request.h"
#include "server/routes/common/json.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace parameter {

constexpr UrlParameter id{"id", UrlParameter::Kind::word, "Only the request with this id."};

}  // namespace parameter

namespace payload {

constexpr std::string_view requests_schemas = R"({
    "Request": {
      "type": "object",
      "required": ["id", "author", "route", "method", "path", "peer", "program", "seconds",
                   "waiting", "pass", "progress"],
      "properties": {"id": {"type": "string"}, "author": {"type": ["string", "null"]},
                     "route": {"type": "string"}, "method": {"type": "string"},
                     "path": {"type": "string"}, "peer": {"type": "string"},
                     "program": {"type": ["string", "null"]}, "seconds": {"type": "number"},
                     "waiting": {"type": "boolean"}, "pass": {"type": ["integer", "null"]},
                     "progress": {"type": ["number", "null"], "minimum": 0, "maximum": 1}}},
    "Requests": {
      "type": "object", "required": ["requests"],
      "properties": {
        "requests": {"type": "array", "items": {"$ref": "#/components/schemas/Request"}}}}})";
constexpr Payload requests = json_payload("Requests", requests_schemas);

}  // namespace payload

namespace {

RunningRequests::Filter visible_requests(const Request& request, std::optional<std::string> id) {
    RunningRequests::Filter filter{.id = std::move(id)};
    if (!request.oversees_requests()) filter.owner = request.owner();
    return filter;
}

void list_requests(Request& request) {
    Json rows = Json::array();
    const auto filter = visible_requests(request, request.arguments().text(parameter::id));
    for (const RunningRequest& each : request.running_requests().list(filter)) {
        rows.push_back({{"id", each.id},
                        {"author", or_null(each.author)},
                        {"route", each.route},
                        {"method", each.method},
                        {"path", each.path},
                        {"peer", each.peer},
                        {"program", or_null(each.program)},
                        {"seconds", each.seconds},
                        {"waiting", each.is_waiting},
                        {"pass", each.progress ? Json(each.progress->pass) : Json()},
                        {"progress", each.progress ? Json(each.progress->share_done) : Json()}});
    }
    request.reply_json(200, json_text({{"requests", rows}}));
}

void cancel_request(Request& request) {
    const std::string id = request.path_argument(0);
    if (!request.running_requests().cancel(visible_requests(request, id))) {
        fail(ErrorCode::not_found, "there is no running request '{:.200}'; it may have ended", id);
    }
    request.reply_without_body(204);
}

}  // namespace

// Neither waits in a queue, since they are most needed when the queues are full.
Routes request_routes() {
    return {
        {.methods = "GET",
         .path = "/v1/requests",
         .access = AccessLevel::call,
         .handle = list_requests,
         .id = "list_requests",
         .summary = "List the requests that are under way",
         .parameters = {&parameter::id},
         .gives = payload::requests,
         .queue = QueueKind::none},
        {.methods = "DELETE",
         .path = "/v1/requests/{id}",
         .access = AccessLevel::call,
         .handle = cancel_request,
         .id = "cancel_request",
         .summary = "Cancel a request",
         .gives = payload::none,
         .statuses = {204},
         .queue = QueueKind::none},
    };
}

}  // namespace eindb::server
