// Names for the states of prefixes.

#include "server/routes/common/database_handle.h"
#include "server/routes/common/json.h"
#include "server/routes/common/parameters.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace payload {

constexpr std::string_view tag_schemas = R"({
    "Tag": {
      "type": "object", "required": ["name", "prefix", "commit", "time", "message"],
      "properties": {"name": {"type": "string"},
                     "prefix": {"type": "string"},
                     "commit": {"type": "integer"},
                     "time": {"type": "string", "format": "date-time"},
                     "message": {"type": ["string", "null"]}}},
    "Tags": {
      "type": "object", "required": ["tags"],
      "properties": {"tags": {"type": "array", "items": {"$ref": "#/components/schemas/Tag"}}}}})";
constexpr Payload tag = json_payload("Tag", tag_schemas);
constexpr Payload tags = json_payload("Tags", tag_schemas);

}  // namespace payload

namespace {

Json tag_json(const storage::TagInfo& tag) {
    return {{"name", tag.name},
            {"prefix", tag.prefix},
            {"commit", tag.commit},
            {"time", timestamp_text(tag.unix_microseconds)},
            {"message", or_null(tag.message)}};
}

void list_tags(Request& request) {
    const std::string prefix = prefix_of(request.arguments());
    Json tags = Json::array();
    for (const storage::TagInfo& tag : DatabaseHandle(request).read()->tags()) {
        if (tag.prefix.starts_with(prefix) || prefix.starts_with(tag.prefix))
            tags.push_back(tag_json(tag));
    }
    request.reply_json(200, json_text({{"tags", tags}}));
}

void get_tag(Request& request) {
    const storage::TagInfo tag = DatabaseHandle(request).read()->tag(request.path_argument(0));
    request.reply_json(200, json_text(tag_json(tag)));
}

void put_tag(Request& request) {
    refuse_preconditions(request);
    const UrlArguments& arguments = request.arguments();
    const std::string name = request.path_argument(0);
    const std::string prefix = prefix_of(arguments);
    const When when = past_of(arguments);

    storage::TagInfo tag;
    bool is_empty = false;
    const auto body = [&](storage::Transaction& transaction) {
        is_empty = transaction.create_tag(name, prefix, when) == 0;
        tag = transaction.tag(name);
        tag.message = arguments.text(parameter::message);
    };
    request.reply(DatabaseHandle(request).write(body, [&](const storage::WriteResult& outcome) {
        tag.unix_microseconds = outcome.unix_microseconds;
        Reply reply = Reply::json(201, json_text(tag_json(tag)));
        if (is_empty) {
            reply.warnings.push_back(
                fmt::format("no name starts with '{:.255}', so the tag is empty", tag.prefix));
        }
        return reply;
    }));
}

void delete_tag(Request& request) {
    refuse_preconditions(request);
    const std::string name = request.path_argument(0);
    const auto body = [&](storage::Transaction& transaction) { transaction.drop_tag(name); };
    request.reply(DatabaseHandle(request).write(body, no_content));
}

}  // namespace

Routes tag_routes() {
    return {
        {.methods = "GET",
         .path = "/v1/tags",
         .access = AccessLevel::read,
         .handle = list_tags,
         .id = "list_tags",
         .summary = "List tags in name order",
         .parameters = {&parameter::prefix},
         .gives = payload::tags,
         .queue = QueueKind::read},
        {.methods = "GET",
         .path = "/v1/tags/{name}",
         .access = AccessLevel::read,
         .handle = get_tag,
         .id = "get_tag",
         .summary = "Describe a tag",
         .gives = payload::tag,
         .queue = QueueKind::read},
        {.methods = "PUT",
         .path = "/v1/tags/{name}",
         .access = AccessLevel::write,
         .handle = put_tag,
         .id = "put_tag",
         .summary = "Name the state of a prefix, and keep it readable",
         .parameters = UrlParameters{&parameter::prefix, &parameter::message} + past_parameters(),
         .gives = payload::tag,
         .statuses = {201}},
        {.methods = "DELETE",
         .path = "/v1/tags/{name}",
         .access = AccessLevel::write,
         .handle = delete_tag,
         .id = "delete_tag",
         .summary = "Delete a tag, and free what only it kept",
         .gives = payload::none,
         .statuses = {204}},
    };
}

}  // namespace eindb::server
