#pragma once

// What the subcommands do. Each prints its result to standard output, or throws `Failure`.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "clients/cli/http/client.h"
#include "clients/cli/http/sharing_replies.h"

namespace eindb::cli {

/// A parsed command line. Each subcommand sets only what it takes.
struct CommandLine {
    std::string name;
    std::vector<std::string> names;
    std::optional<std::string> input;
    std::string output = "-";
    std::optional<std::string> program;
    /// A program's parameters, each NAME=VALUE or NAME=@FILE.
    std::vector<std::string> bindings;
    std::string tag = "tensor";
    std::optional<std::string> tag_name;
    bool deletes = false;
    /// How many changes to watch for; 0 for no end.
    std::size_t count = 0;
    /// Whether to print the server's JSON in place of a table.
    bool json = false;
    TokenRights rights;
    /// The options that go to the server as they are.
    QueryString parameters;
};

void run_put(HttpClient& server, const CommandLine& arguments);
void run_get(HttpClient& server, const CommandLine& arguments);
void run_ls(HttpClient& server, const CommandLine& arguments);
void run_info(HttpClient& server, const CommandLine& arguments);
void run_rechunk(HttpClient& server, const CommandLine& arguments);
void run_rm(HttpClient& server, const CommandLine& arguments);
void run_import(HttpClient& server, const CommandLine& arguments);
void run_export(HttpClient& server, const CommandLine& arguments);
void run_query(HttpClient& server, const CommandLine& arguments);
void run_ps(HttpClient& server, const CommandLine& arguments);
void run_kill(HttpClient& server, const CommandLine& arguments);
void run_verify(HttpClient& server, const CommandLine& arguments);
void run_backup(HttpClient& server, const CommandLine& arguments);

// These two read commands from standard input; they are in interactive/.
void run_shell(HttpClient& server, const CommandLine& arguments);
void run_inspect(HttpClient& server, const CommandLine& arguments);

}  // namespace eindb::cli
