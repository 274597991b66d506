#pragma once

// The subcommands that compare, fork and merge. Their prefixes are among the parameters.

#include "clients/cli/actions/actions.h"

namespace eindb::cli {

void run_diff(HttpClient& server, const CommandLine& arguments);
void run_fork(HttpClient& server, const CommandLine& arguments);
void run_merge(HttpClient& server, const CommandLine& arguments);
void run_forks(HttpClient& server, const CommandLine& arguments);
void run_unfork(HttpClient& server, const CommandLine& arguments);

}  // namespace eindb::cli
