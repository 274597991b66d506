#include "protocol/formats/json/parameters.h"
#include "protocol/language/namespace.h"
#include "server/base/text.h"
#include "server/routes/common/form.h"
#include "server/routes/common/query_runner.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace parameter {

constexpr UrlParameter context{
    "context", Kind::word,
    "The id of a context, whose locals the program starts with and adds to."};

}  // namespace parameter

namespace payload {

constexpr std::string_view program_schemas = R"json({
    "Program": {"type": "string", "examples": ["arange(6).reshape(2, 3).sum(0)"]},
    "Query": {
      "type": "object", "required": ["query"], "additionalProperties": false,
      "properties": {"query": {"$ref": "#/components/schemas/Program"},
                     "params": {"type": "object"}}},
    "QueryForm": {
      "description": "Every other part is a parameter: a file is a tensor.",
      "type": "object", "required": ["query"],
      "properties": {"query": {"$ref": "#/components/schemas/Program"}}}})json";
constexpr Payload program{.forms = {{{"text/plain", "Program"},
                                     {json_type, "Query"},
                                     {"multipart/form-data", "QueryForm"}}},
                          .schemas = program_schemas};

}  // namespace payload

namespace {

Query read_query(Request& request, ParameterMemory& memory, const language::Namespace* context) {
    const auto parse = [&](std::string_view text) {
        request.show_program(text);
        return language::Program::parse(text, request.config().language, context);
    };
    if (has_form(request)) {
        Form form = read_form(request, FormKind::query, memory);
        return {parse(form.program),
                {.parameters = std::move(form.parameters)},
                std::move(form.headers)};
    }

    const std::string text = request.read_text(request.body());
    if (trim(text).empty()) fail(ErrorCode::bad_request, "the body is empty; send a program");
    if (auto envelope = decode_envelope(text, memory))
        return {parse(envelope->query), {.parameters = std::move(envelope->parameters)}};
    return {parse_sent_program(request, text, [&] { return parse(text); }), {}};
}

void run_query(Request& request) {
    const QueryRunner runner(request);
    const std::optional<std::string> id = request.arguments().text(parameter::context);
    const auto context = id ? request.contexts().borrow(*id, request.owner()) : nullptr;

    ParameterMemory memory;
    Query query = read_query(request, memory, context.get());
    query.options.context = context.get();
    query.options.seed = fresh_seed();
    runner.answer(query);
}

void list_operations(Request& request) {
    request.reply_json(200, std::string(trim(language::operations_json())));
}

}  // namespace

Routes query_routes() {
    return {
        {.methods = "POST PUT",
         .path = "/v1/query",
         .access = AccessLevel::read,
         .handle = run_query,
         .id = "query",
         .summary = "Run a program as one transaction",
         .parameters =
             running_parameters() + UrlParameters{&parameter::discard, &parameter::context,
                                                  &parameter::discard_locals, &parameter::scan},
         .takes = payload::program,
         .gives = payload::result},
        {.methods = "GET",
         .path = "/v1/operations",
         .access = AccessLevel::read,
         .handle = list_operations,
         .id = "list_operations",
         .summary = "List what programs can call",
         .queue = QueueKind::read},
    };
}

}  // namespace eindb::server
