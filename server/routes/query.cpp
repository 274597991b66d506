#include "core/exec/scratch.h"
#include "core/ops/view.h"
#include "protocol/formats/json/parameters.h"
#include "protocol/formats/json/writer.h"
#include "protocol/language/namespace.h"
#include "server/base/text.h"
#include "server/routes/common/content.h"
#include "server/routes/common/database_handle.h"
#include "server/routes/common/multipart.h"
#include "server/routes/common/parameters.h"
#include "server/routes/common/upload.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace parameter {

constexpr UrlParameter context{
    "context", Kind::word,
    "The id of a context, whose locals the program starts with and adds to."};
constexpr UrlParameter discard{"discard", Kind::flag,
                               "Computes the reply and sends only its types."};
constexpr UrlParameter discard_locals{"discard_locals", Kind::flag,
                                      "Leaves the locals of the context as they were."};
constexpr UrlParameter explain{"explain", Kind::flag, "Gives the plan and computes nothing."};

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

constexpr std::size_t max_parts = 4096;

/// The names of the columns of each table among a program's parameters.
using TableHeaders = std::vector<std::vector<std::string>>;

struct Query {
    language::Program program;
    language::RunOptions options;
    TableHeaders headers{};

    /// Lets the context have the locals of a run that has succeeded.
    void keep_locals(const Request& request) const {
        const UrlArguments& arguments = request.arguments();
        if (options.context != nullptr && !arguments.is_on(parameter::dry_run) &&
            !arguments.is_on(parameter::discard_locals)) {
            options.context->accept();
        }
    }
};

Value read_part(Request& request, MultipartReader& reader, const MultipartReader::Part& part,
                ParameterMemory& memory, TableHeaders& headers) {
    try {
        const Format* format = format_of_file(part.file_name.value_or(""));
        if (format == nullptr) format = format_of_content_type(part.content_type);
        if (!part.file_name && (format == nullptr || format->name == "json")) {
            return decode_parameter(request.read_text(reader), memory);
        }
        Upload upload = read_file_parameter(request, part.name, reader, format);
        if (has_header(upload)) {
            for (const std::string& name : upload.table->names)
                memory.add(sizeof(std::string) + name.size());
            headers.push_back(std::move(upload.table->names));
        }
        return upload.values;
    } catch (const Error& error) {
        const bool gives_advice =
            part.file_name && std::string_view(error.what()).find('=') != std::string_view::npos;
        throw Error(
            error.code(),
            fmt::format(
                "the parameter '{}': {}{}", part.name, error.what(),
                gives_advice ? " (a program's files take no options, so PUT this one first)" : ""));
    }
}

QueryEnvelope read_multipart(Request& request, std::string_view content_type,
                             ParameterMemory& memory, TableHeaders& headers) {
    MultipartReader reader(request.body(), content_type);
    std::optional<std::string> text;
    language::Bindings parameters;
    while (const auto part = reader.next_part()) {
        bool is_repeated = part->name == "query" && text;
        for (const auto& [name, value] : parameters)
            is_repeated = is_repeated || name == part->name;
        if (is_repeated) fail(ErrorCode::bad_request, "the part '{}' is given twice", part->name);
        if (parameters.size() >= max_parts) {
            fail(ErrorCode::too_large, "a multipart body may have {} parts at most", max_parts);
        }

        if (part->name == "query") {
            text = request.read_text(reader);
        } else {
            parameters.emplace_back(part->name, read_part(request, reader, *part, memory, headers));
        }
    }
    // What follows the last part means nothing, but it shows that the upload was not dropped.
    while (!request.body().next().empty()) {
    }
    if (!text) fail(ErrorCode::bad_request, "a multipart body needs the program in a part 'query'");
    return {std::move(*text), std::move(parameters)};
}

/// `curl -d @file` joins the lines of a file, after which the first comment would swallow the rest.
language::Program parse_form_program(std::string_view text, const language::Limits& limits,
                                     const language::Namespace* context) {
    // As a program, this would bind a local and reply null.
    if (text.starts_with("query=") && !text.starts_with("query==") &&
        text.find_first_of(";\n") == std::string_view::npos) {
        fail(ErrorCode::bad_request,
             "the body is not read as a form; send the program alone, without 'query='");
    }
    constexpr std::string_view advice =
        "curl -d @FILE strips newlines, so send a program with comments by curl -T FILE or "
        "--data-binary @FILE";
    const bool is_suspect =
        text.find('\n') == std::string_view::npos && text.find('#') != std::string_view::npos;
    std::optional<language::Program> program;
    try {
        program = language::Program::parse(text, limits, context);
    } catch (const Error& error) {
        if (!is_suspect) throw;
        throw Error(error.code(), fmt::format("{} ({})", error.what(), advice), error.position());
    }
    if (is_suspect && program->has_comment()) {
        fail(ErrorCode::bad_request, "the program has a comment and no newline: {}", advice);
    }
    return *program;
}

Query read_query(Request& request, ParameterMemory& memory, const language::Namespace* context) {
    const language::Limits& limits = request.config().language;
    const std::string_view content_type = request.header("Content-Type").value_or("");
    const auto open = [&](QueryEnvelope envelope) -> Query {
        request.show_program(envelope.query);
        return {language::Program::parse(envelope.query, limits, context),
                {.parameters = std::move(envelope.parameters)}};
    };
    if (starts_with_ignoring_case(content_type, "multipart/form-data")) {
        TableHeaders headers;
        Query query = open(read_multipart(request, content_type, memory, headers));
        query.headers = std::move(headers);
        return query;
    }

    const std::string text = request.read_text(request.body());
    if (trim(text).empty()) fail(ErrorCode::bad_request, "the body is empty; send a program");
    if (auto envelope = decode_envelope(text, memory)) return open(std::move(*envelope));
    request.show_program(text);
    if (starts_with_ignoring_case(content_type, "application/x-www-form-urlencoded")) {
        return {parse_form_program(text, limits, context), {}};
    }
    return {language::Program::parse(text, limits, context), {}};
}

const Format& format_for(Request& request, const Value& reply) {
    const auto* tensor = reply.get<Expr>();
    if (tensor == nullptr) return output_format(request, Holds::any_value);
    return output_format(request, tensor->is_sparse() ? Holds::any_tensor : Holds::dense_tensor);
}

/// The reply is lazy, so errors in computing it belong to the program's last expression.
void compute_reply(const language::Outcome& outcome, const std::function<void()>& compute) {
    try {
        compute();
    } catch (Error& error) {
        error.locate(outcome.position);
        throw;
    }
}

void explain_query(Request& request, const DatabaseHandle& database, const Query& query) {
    const language::Explanation explanation =
        query.program.explain(*database.read(), query.options);
    Value reply;
    if (const auto& type = explanation.type) {
        reply = with_layout(full(type->shape, Scalar::zero(type->dtype)), type->layout);
    }
    request.reply(200, json_type, explained_json(reply, explanation.plan));
}

void run_reading(Request& request, const DatabaseHandle& database, const Query& query,
                 const EncodeOptions& options) {
    const language::Outcome outcome = query.program.run(*database.read(), query.options);
    for (const std::string& warning : outcome.warnings) request.warn(warning);
    compute_reply(outcome, [&] {
        if (request.arguments().is_on(parameter::discard)) {
            request.reply(200, json_type, discarded_json(outcome.reply));
        } else {
            reply_value(request, outcome.reply, format_for(request, outcome.reply), options);
        }
    });
    query.keep_locals(request);
}

/// Computes the whole reply before the commit, so that its failure can still change nothing.
void run_writing(Request& request, const DatabaseHandle& database, const Query& query,
                 const EncodeOptions& options) {
    refuse_preconditions(request);
    Reply computed;
    const auto body = [&](storage::Transaction& transaction) {
        computed = {};
        const language::Outcome outcome = query.program.run(transaction, query.options);
        compute_reply(outcome, [&] {
            if (request.arguments().is_on(parameter::discard)) {
                computed = Reply::computed(json_type, *text_stream(discarded_json(outcome.reply)));
                return;
            }
            const Format& format = format_for(request, outcome.reply);
            computed = Reply::computed(format.media_type, *encode(outcome.reply, format, options));
        });
        computed.warnings = outcome.warnings;
    };
    const auto answer = [&](const storage::WriteResult& written) {
        Reply reply = computed;
        for (const TensorInfo& info : written.tensors) {
            for (const auto& names : query.headers) {
                if (auto warning = header_warning(names, info)) reply.warnings.push_back(*warning);
            }
        }
        return reply;
    };
    const Reply reply = database.write(body, answer);
    query.keep_locals(request);
    request.reply(reply);
}

void run_query(Request& request) {
    const UrlArguments& arguments = request.arguments();
    const EncodeOptions options = encode_options(arguments);
    const When past = past_of(arguments);
    // An unknown format or isolation is refused before anything is computed.
    format_in_url(request);
    transaction_options(request);
    const DatabaseHandle database(request);
    const std::optional<std::string> id = arguments.text(parameter::context);
    const auto context = id ? request.contexts().borrow(*id, request.caller()) : nullptr;

    ParameterMemory memory;
    Query query = read_query(request, memory, context.get());
    query.options.context = context.get();
    query.options.seed = fresh_seed();

    // Where writing is not allowed, the program gets a view that refuses it.
    const bool can_write = request.access() == AccessLevel::write && storage::is_now(past);
    if (arguments.is_on(parameter::explain)) {
        explain_query(request, database, query);
    } else if (can_write && query.program.may_write(query.options.parameters)) {
        run_writing(request, database, query, options);
    } else {
        run_reading(request, database, query, options);
    }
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
             UrlParameters{&parameter::dry_run, &parameter::discard, &parameter::explain,
                           &parameter::message, &parameter::isolation, &parameter::context,
                           &parameter::discard_locals, &parameter::scan} +
             encoding_parameters() + reading_parameters(),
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
