// Stored programs, which are called by name.

#include <functional>
#include <memory>
#include <utility>

#include "core/base/utf8.h"
#include "server/base/log.h"
#include "server/base/text.h"
#include "server/routes/common/form.h"
#include "server/routes/common/json.h"
#include "server/routes/common/parameters.h"
#include "server/routes/common/program_listing.h"
#include "server/routes/common/query_runner.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace payload {

constexpr std::string_view stored_program_schemas = R"({
    "StoredProgram": {
      "type": "object", "required": ["name", "description", "parameters"],
      "properties": {
        "name": {"type": "string"},
        "description": {"type": ["string", "null"]},
        "parameters": {
          "type": "array",
          "items": {"type": "object", "required": ["name", "default"],
                    "properties": {"name": {"type": "string"},
                                   "default": {"type": ["string", "null"]}}}}}},
    "StoredPrograms": {
      "type": "object", "required": ["programs"],
      "properties": {"programs": {"type": "array",
                                  "items": {"$ref": "#/components/schemas/StoredProgram"}}}}})";
constexpr Payload stored_program = json_payload("StoredProgram", stored_program_schemas);
constexpr Payload stored_programs = json_payload("StoredPrograms");
constexpr Payload source{.forms = {{{"text/plain", "Program"}}}};
constexpr Payload call_arguments{
    .forms = {{{json_type, "Object"}, {"multipart/form-data", "Object"}}}};

}  // namespace payload

namespace {

std::string program_name(const Request& request) {
    std::string name = request.path_argument(0);
    validate_plain_name("program", name);
    return name;
}

[[noreturn]] void refuse_missing_program(std::string_view name) {
    fail(ErrorCode::not_found, "there is no stored program named '{}'", name);
}

/// As the latest commit has it, whichever state it is to run on.
std::shared_ptr<const Programs::Entry> stored_program(const Request& request,
                                                      std::string_view name) {
    auto entry = request.programs().find(*request.database().read({}), name);
    if (!entry) refuse_missing_program(name);
    return entry;
}

std::string read_source(Request& request) {
    std::string source = request.read_text(request.body());
    if (trim(source).empty()) fail(ErrorCode::bad_request, "the body is empty; send a program");
    if (!is_utf8(source)) fail(ErrorCode::bad_request, "a program must be text in UTF-8");
    return source;
}

void put_program(Request& request) {
    refuse_preconditions(request);
    const std::string name = program_name(request);
    const std::string source = read_source(request);
    std::shared_ptr<const Programs::Entry> entry;
    parse_sent_program(request, source, [&] {
        entry = request.programs().parse(name, source);
        return entry->parsed.program();
    });

    bool created = false;
    const auto body = [&](storage::Transaction& transaction) {
        created = !Programs::source(transaction, name);
        Programs::store(transaction, name, source);
    };
    request.reply(DatabaseHandle(request).write(body, [&](const storage::WriteResult&) {
        return Reply::json(created ? 201 : 200, json_text(program_json(name, entry->parsed)));
    }));
}

void get_program(Request& request) {
    const std::string name = program_name(request);
    const std::optional<std::string> source =
        Programs::source(*DatabaseHandle(request).read(), name);
    if (!source) refuse_missing_program(name);
    request.reply(200, "text/plain; charset=utf-8", *source);
}

void delete_program(Request& request) {
    refuse_preconditions(request);
    const std::string name = program_name(request);
    const auto body = [&](storage::Transaction& transaction) {
        if (!Programs::source(transaction, name)) refuse_missing_program(name);
        Programs::store(transaction, name, std::nullopt);
    };
    request.reply(DatabaseHandle(request).write(body, no_content));
}

void list_programs(Request& request) {
    request.reply_json(200, json_text({{"programs", callable_programs(request)}}));
}

/// Each of these would show how the program works, or let the caller get round it: by an answer
/// from a past state, say, or by one whose record is never committed.
void refuse_steering(const Request& request) {
    namespace p = parameter;
    for (const UrlParameter* one : UrlParameters{&p::explain, &p::dry_run, &p::isolation} +
                                       UrlParameters{&p::txn, &p::commit, &p::at, &p::tag}) {
        if (!request.arguments().has(*one)) continue;
        fail(ErrorCode::forbidden,
             "only the server's own tokens may give {}= to a stored program; for any other it is "
             "a transaction of its own, on the present state",
             one->name);
    }
}

Form read_arguments(Request& request, ParameterMemory& memory) {
    if (has_form(request)) return read_form(request, FormKind::arguments, memory);
    const std::string text = request.read_text(request.body());
    if (trim(text).empty()) return {};
    return {.parameters = decode_arguments(text, memory)};
}

/// What a named token is told of a failure. The engine's messages can quote names, values and
/// lines, so only the program's own are passed on, and the rest goes to the log.
Error for_named_token(const Request& request, std::string_view name, const Error& error) {
    if (const auto* raised = dynamic_cast<const language::RaisedError*>(&error))
        return {error.code(), raised->stated()};
    if (!error.position() && error.code() != ErrorCode::corrupt_data) return error;
    log::info(fmt::format("request {}: the program '{}' failed at line {}: {}", request.id(), name,
                          error.position().value_or(Position{}).line, error.what()));
    return {error.code(),
            fmt::format("the program '{}' failed; the server's log says why, under the request {}",
                        name, request.id())};
}

/// Runs a step that looks into the program, whose errors are not for every caller.
void run_discreetly(const Request& request, std::string_view name,
                    const std::function<void()>& step) {
    try {
        step();
    } catch (const Error& error) {
        if (request.token() == nullptr) throw;
        throw for_named_token(request, name, error);
    }
}

void call_program(Request& request) {
    const std::string name = program_name(request);
    const bool is_named = request.token() != nullptr;
    if (is_named) {
        request.enter_program(name);
        refuse_steering(request);
    }
    const QueryRunner runner(request);
    std::shared_ptr<const Programs::Entry> entry;
    run_discreetly(request, name, [&] { entry = stored_program(request, name); });

    ParameterMemory memory;
    Form form = read_arguments(request, memory);
    const Query query{.program = entry->parsed.program(),
                      .options = {.parameters = entry->parsed.bind(std::move(form.parameters)),
                                  .seed = fresh_seed()},
                      .headers = std::move(form.headers),
                      .gives_warnings = !is_named};
    run_discreetly(request, name, [&] { runner.answer(query); });
}

}  // namespace

Routes program_routes() {
    return {
        {.methods = "POST",
         .path = "/v1/programs/{name}",
         .access = AccessLevel::call,
         .handle = call_program,
         .id = "call_program",
         .summary = "Call the function main of a stored program",
         .parameters = running_parameters(),
         .takes = payload::call_arguments,
         .gives = payload::result},
        {.methods = "PUT",
         .path = "/v1/programs/{name}",
         .access = AccessLevel::admin,
         .handle = put_program,
         .id = "put_program",
         .summary = "Store a program that defines main",
         .takes = payload::source,
         .gives = payload::stored_program,
         .statuses = {200, 201}},
        {.methods = "GET",
         .path = "/v1/programs/{name}",
         .access = AccessLevel::server,
         .handle = get_program,
         .id = "get_program",
         .summary = "Read the source of a stored program",
         .gives = payload::source,
         .queue = QueueKind::read},
        {.methods = "DELETE",
         .path = "/v1/programs/{name}",
         .access = AccessLevel::admin,
         .handle = delete_program,
         .id = "delete_program",
         .summary = "Delete a stored program",
         .gives = payload::none,
         .statuses = {204}},
        {.methods = "GET",
         .path = "/v1/programs",
         .access = AccessLevel::call,
         .handle = list_programs,
         .id = "list_programs",
         .summary = "List the stored programs that the token may call",
         .gives = payload::stored_programs,
         .queue = QueueKind::read},
    };
}

}  // namespace eindb::server
