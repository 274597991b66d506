#pragma once

#include "clients/cli/http/formats.h"

namespace CLI {
class App;
}

namespace eindb::cli {

/// Adds the subcommands that talk to a running server. Each runs inside `app.parse`; one that fails
/// reports on standard error and throws `CLI::RuntimeError` with the exit status. The server is
/// in the same program, so its `formats` cost no request.
void add_commands(CLI::App& app, FileFormats formats);

}  // namespace eindb::cli
