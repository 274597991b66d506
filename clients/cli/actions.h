#pragma once

// What the subcommands do. Each prints its result to standard output, or throws `Failure`.

#include <optional>
#include <string>
#include <vector>

#include "clients/cli/http/connection.h"

namespace eindb::cli {

/// A parsed command line. Each subcommand sets only what it takes.
struct Arguments {
    std::string name;
    std::vector<std::string> names;
    std::optional<std::string> input;
    std::string output = "-";
    std::optional<std::string> program;
    std::string tag = "tensor";
    /// Whether to print the server's JSON in place of a table.
    bool json = false;
    /// The options that go to the server as they are.
    Parameters parameters;
};

void run_put(Connection& server, const Arguments& arguments);
void run_get(Connection& server, const Arguments& arguments);
void run_ls(Connection& server, const Arguments& arguments);
void run_info(Connection& server, const Arguments& arguments);
void run_rm(Connection& server, const Arguments& arguments);
void run_log(Connection& server, const Arguments& arguments);
void run_import(Connection& server, const Arguments& arguments);
void run_export(Connection& server, const Arguments& arguments);
void run_query(Connection& server, const Arguments& arguments);
void run_verify(Connection& server, const Arguments& arguments);
void run_backup(Connection& server, const Arguments& arguments);

// These two read commands from standard input; they are in interactive/.
void run_shell(Connection& server, const Arguments& arguments);
void run_inspect(Connection& server, const Arguments& arguments);

}  // namespace eindb::cli
