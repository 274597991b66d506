#pragma once

// The commands under `token` and `program`.

#include "clients/cli/actions/actions.h"

namespace eindb::cli {

void run_token_create(HttpClient& server, const CommandLine& arguments);
void run_token_ls(HttpClient& server, const CommandLine& arguments);
void run_token_rm(HttpClient& server, const CommandLine& arguments);

void run_program_put(HttpClient& server, const CommandLine& arguments);
void run_program_get(HttpClient& server, const CommandLine& arguments);
void run_program_ls(HttpClient& server, const CommandLine& arguments);
void run_program_rm(HttpClient& server, const CommandLine& arguments);
void run_program_call(HttpClient& server, const CommandLine& arguments);

}  // namespace eindb::cli
