#pragma once

// The subcommands for the past and the future of tensors.

#include "clients/cli/actions/actions.h"

namespace eindb::cli {

void run_tag(HttpClient& server, const CommandLine& arguments);
void run_log(HttpClient& server, const CommandLine& arguments);
void run_revert(HttpClient& server, const CommandLine& arguments);
void run_prune(HttpClient& server, const CommandLine& arguments);
void run_watch(HttpClient& server, const CommandLine& arguments);

}  // namespace eindb::cli
