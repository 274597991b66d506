#include "server/routes/common/form.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "server/base/text.h"
#include "server/routes/common/multipart.h"
#include "server/routes/common/upload.h"

namespace eindb::server {
namespace {

constexpr std::size_t max_parts = 4096;

std::string_view content_type_of(const Request& request) {
    return request.header("Content-Type").value_or("");
}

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

}  // namespace

bool has_form(const Request& request) {
    return starts_with_ignoring_case(content_type_of(request), "multipart/form-data");
}

Form read_form(Request& request, FormKind kind, ParameterMemory& memory) {
    MultipartReader reader(request.body(), content_type_of(request));
    Form form;
    bool has_program = false;
    while (auto part = reader.next_part()) {
        const bool is_program = kind == FormKind::query && part->name == "query";
        // This spelling lets a parameter be named `query`.
        constexpr std::string_view prefix = "params.";
        if (kind == FormKind::query && part->name.starts_with(prefix))
            part->name.erase(0, prefix.size());
        const auto is_namesake = [&](const auto& given) { return given.first == part->name; };
        const bool is_repeated =
            is_program ? has_program : std::ranges::any_of(form.parameters, is_namesake);
        if (is_repeated) fail(ErrorCode::bad_request, "the part '{}' is given twice", part->name);
        if (form.parameters.size() >= max_parts) {
            fail(ErrorCode::too_large, "a multipart body may have {} parts at most", max_parts);
        }

        if (is_program) {
            form.program = request.read_text(reader);
            has_program = true;
        } else {
            form.parameters.emplace_back(part->name,
                                         read_part(request, reader, *part, memory, form.headers));
        }
    }
    // What follows the last part means nothing, but it shows that the upload was not dropped.
    while (!request.body().next().empty()) {
    }
    if (kind == FormKind::query && !has_program)
        fail(ErrorCode::bad_request, "a multipart body needs the program in a part 'query'");
    return form;
}

// `curl -d @file` joins the lines of a file, after which the first comment would swallow the rest.
language::Program parse_sent_program(const Request& request, std::string_view text,
                                     const std::function<language::Program()>& parse) {
    if (!starts_with_ignoring_case(content_type_of(request), "application/x-www-form-urlencoded"))
        return parse();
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
        program = parse();
    } catch (const Error& error) {
        if (!is_suspect) throw;
        throw Error(error.code(), fmt::format("{} ({})", error.what(), advice), error.position());
    }
    if (is_suspect && program->has_comment()) {
        fail(ErrorCode::bad_request, "the program has a comment and no newline: {}", advice);
    }
    return *program;
}

}  // namespace eindb::server
