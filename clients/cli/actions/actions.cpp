#include "clients/cli/actions/actions.h"

#include <fmt/format.h>

#include <utility>

#include "clients/cli/actions/printing.h"
#include "clients/cli/http/api.h"
#include "clients/cli/http/files.h"

namespace eindb::cli {

namespace {

/// Uploads a file. Its ending tells the format where it can, and otherwise the server looks.
std::string upload(HttpClient& server, std::string path, const CommandLine& arguments) {
    std::string_view name = arguments.input.value();
    if (name.ends_with(".gz")) name.remove_suffix(3);
    const FileFormat* format = server.formats().of_file(name);

    InputFile file(arguments.input.value());
    HttpRequest request{"PUT", std::move(path), arguments.parameters, &file};
    if (format != nullptr) request.parameters.emplace("format", format->name);
    return server.fetch(request);
}

void warn_of_skipped_lines(std::string_view reply) {
    if (const auto lines = parse_skipped_lines(reply)) warn("these lines gave no row: " + *lines);
}

/// Reports each name that the server refuses and goes on, as rm(1) does.
template <class Step>
void for_each_name(const std::vector<std::string>& names, Step step) {
    std::size_t refused = 0;
    for (const std::string& name : names) {
        try {
            step(name);
        } catch (const Refusal& refusal) {
            if (names.size() == 1) throw;
            report(refusal);
            ++refused;
        }
    }
    if (refused > 0) throw Failure(fmt::format("{} of {} tensors failed", refused, names.size()));
}

std::string state_of(const RequestEntry& entry) {
    if (entry.is_waiting) return "waiting";
    return entry.progress ? fmt::format("pass {}: {:.0f}%", entry.pass, *entry.progress * 100)
                          : "running";
}

}  // namespace

void run_put(HttpClient& server, const CommandLine& arguments) {
    const std::string reply = upload(server, tensor_path(server, arguments.name), arguments);
    print_stored(parse_tensor(reply));
    warn_of_skipped_lines(reply);
}

void run_get(HttpClient& server, const CommandLine& arguments) {
    download(server,
             {.path = tensor_path(server, arguments.name), .parameters = arguments.parameters},
             arguments.output);
}

void run_ls(HttpClient& server, const CommandLine& arguments) {
    const std::vector<TensorEntry> tensors = list_tensors(server, arguments.parameters);
    if (arguments.json) return print_json_list(tensors);
    if (tensors.empty()) return;
    Table rows{{"NAME", "LAYOUT", "DTYPE", "SHAPE", "CHAIN", "VERSION", "STORED"}};
    for (const TensorEntry& tensor : tensors) {
        rows.push_back({tensor.name, tensor.layout, tensor.dtype, tensor.shape, tensor.chain,
                        tensor.version, byte_size(tensor.stored_bytes)});
    }
    print_table(rows);
}

void run_info(HttpClient& server, const CommandLine& arguments) {
    const std::string info = server.fetch(
        {.path = tensor_path(server, arguments.name, "/info"), .parameters = arguments.parameters});
    if (arguments.json) return fmt::print("{}", info);
    print_table(parse_members(info));
}

void run_rechunk(HttpClient& server, const CommandLine& arguments) {
    const std::string path = tensor_path(server, arguments.name, "/rechunk");
    print_stored(parse_tensor(server.fetch({"POST", path, arguments.parameters})));
}

void run_rm(HttpClient& server, const CommandLine& arguments) {
    for_each_name(arguments.names, [&](const std::string& name) {
        server.fetch({"DELETE", tensor_path(server, name), arguments.parameters});
    });
}

void run_import(HttpClient& server, const CommandLine& arguments) {
    const std::string reply = upload(server, "/v1/import", arguments);
    print_committed(reply);
    warn_of_skipped_lines(reply);
}

void run_export(HttpClient& server, const CommandLine& arguments) {
    HttpRequest request{.path = "/v1/export", .parameters = arguments.parameters};
    if (arguments.output == "-") request.parameters.emplace("format", "npz");
    download(server, std::move(request), arguments.output);
}

void run_query(HttpClient& server, const CommandLine& arguments) {
    if (!arguments.program && !arguments.input) {
        throw Failure("give a program, as in `eindb query 'a.sum()'`, or a file of one with -f");
    }
    const bool is_inline = arguments.program && *arguments.program != "-";
    const std::string program =
        is_inline ? *arguments.program : InputFile(arguments.input.value_or("-")).read_all();
    HttpRequest request = query_request(program, arguments.parameters);
    request.form = form_of(arguments.bindings);
    for (FormField& field : request.form) {
        if (field.name == "query") field.name = "params.query";
    }
    if (!request.form.empty()) request.form.push_back({"query", program});
    const bool prints_plan = request.parameters.contains("explain") &&
                             !request.parameters.contains("format") && arguments.output == "-";
    try {
        if (prints_plan) return fmt::print("{}", parse_plan(server.fetch(request)));
        download(server, request, arguments.output);
    } catch (const Refusal& refusal) {
        throw point_into(program, refusal, trim(program).find('\n') != std::string_view::npos);
    }
}

void run_ps(HttpClient& server, const CommandLine& arguments) {
    constexpr std::size_t program_width = 60;
    const std::string listing = server.fetch({.path = "/v1/requests"});
    const std::vector<RequestEntry> entries = parse_requests(listing);
    if (arguments.json) return print_json_list(entries);
    if (entries.empty()) return;
    Table rows{{"ID", "AUTHOR", "SECONDS", "STATE", "REQUEST"}};
    for (const RequestEntry& entry : entries) {
        const std::string what = entry.program.empty()
                                     ? entry.method + " " + entry.path
                                     : std::string(first_characters(entry.program, program_width));
        rows.push_back({entry.id, entry.author.empty() ? "-" : entry.author,
                        fmt::format("{:.1f}", entry.seconds), state_of(entry), what});
    }
    print_table(rows);
}

void run_kill(HttpClient& server, const CommandLine& arguments) {
    server.fetch({"DELETE", "/v1/requests/" + percent_encode(arguments.name)});
}

void run_verify(HttpClient& server, const CommandLine& arguments) {
    std::vector<std::string> names = arguments.names;
    if (names.empty()) {
        for (TensorEntry& tensor : list_tensors(server, {}))
            names.push_back(std::move(tensor.name));
    }
    for_each_name(names, [&](const std::string& name) {
        server.fetch({.path = tensor_path(server, name, "/verify")});
        fmt::print("{}: ok\n", printable(name));
    });
}

void run_backup(HttpClient& server, const CommandLine& arguments) {
    download_bytes(server, {.path = "/v1/backup", .parameters = arguments.parameters},
                   arguments.output);
}

}  // namespace eindb::cli
