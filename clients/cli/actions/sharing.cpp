#include "clients/cli/actions/sharing.h"

#include <fmt/format.h>

#include "clients/cli/actions/printing.h"
#include "clients/cli/http/api.h"
#include "clients/cli/http/files.h"

namespace eindb::cli {

namespace {

std::string program_path(const CommandLine& arguments) {
    // Without a name, the path is that of the list of programs.
    if (arguments.name.empty()) throw Failure("the program's name is empty");
    return "/v1/programs/" + percent_encode(arguments.name);
}

}  // namespace

void run_token_create(HttpClient& server, const CommandLine& arguments) {
    const std::string reply = server.fetch({.method = "POST",
                                            .path = "/v1/tokens",
                                            .text = token_terms(arguments.name, arguments.rights)});
    fmt::print("{}\n", printable(parse_member(reply, "token")));
}

void run_token_ls(HttpClient& server, const CommandLine& arguments) {
    const std::vector<TokenEntry> tokens = parse_tokens(server.fetch({.path = "/v1/tokens"}));
    if (arguments.json) return print_json_list(tokens);
    if (tokens.empty()) return;
    Table rows{{"NAME", "READ", "WRITE", "CALL", "EXPIRES"}};
    for (const TokenEntry& token : tokens)
        rows.push_back({token.name, token.read, token.write, token.call, token.expires});
    print_table(rows);
}

void run_token_rm(HttpClient& server, const CommandLine& arguments) {
    server.fetch({"DELETE", "/v1/tokens/" + percent_encode(arguments.name)});
}

void run_program_put(HttpClient& server, const CommandLine& arguments) {
    const std::string source = InputFile(arguments.input.value()).read_all();
    try {
        const ProgramEntry stored = parse_program(
            server.fetch({.method = "PUT", .path = program_path(arguments), .text = source}));
        fmt::print("{}({})\n", printable(stored.name), printable(stored.parameters));
    } catch (const Refusal& refusal) {
        throw point_into(source, refusal, true);
    }
}

void run_program_get(HttpClient& server, const CommandLine& arguments) {
    const std::string source = server.fetch({.path = program_path(arguments)});
    OutputFile file(arguments.output);
    if (file.is_terminal()) {
        for (const std::string_view line : split(trim(source), '\n'))
            file.write(printable(line) + '\n');
    } else {
        file.write(source);
    }
    file.finish();
}

void run_program_ls(HttpClient& server, const CommandLine& arguments) {
    const std::vector<ProgramEntry> programs =
        parse_programs(server.fetch({.path = "/v1/programs"}));
    if (arguments.json) return print_json_list(programs);
    if (programs.empty()) return;
    Table rows{{"NAME", "PARAMETERS", "DESCRIPTION"}};
    for (const ProgramEntry& program : programs)
        rows.push_back({program.name, program.parameters, program.summary});
    print_table(rows);
}

void run_program_rm(HttpClient& server, const CommandLine& arguments) {
    server.fetch({"DELETE", program_path(arguments)});
}

void run_program_call(HttpClient& server, const CommandLine& arguments) {
    const std::string given = arguments.input.value_or("{}");
    const HttpRequest request{.method = "POST",
                              .path = program_path(arguments),
                              .parameters = arguments.parameters,
                              .text = given == "-" ? InputFile(given).read_all() : given,
                              .form = form_of(arguments.bindings)};
    try {
        download(server, request, arguments.output);
    } catch (const Refusal& refusal) {
        if (!refusal.place()) throw;
        throw Failure(fmt::format("{} (line {} of '{}')", refusal.what(), refusal.place()->line,
                                  arguments.name));
    }
}

}  // namespace eindb::cli
