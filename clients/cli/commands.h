#pragma once

namespace CLI {
class App;
}

namespace eindb::cli {

/// Adds the subcommands that talk to a running server. Each runs inside `app.parse`; one that fails
/// reports on standard error and throws `CLI::RuntimeError` with the exit status.
void add_commands(CLI::App& app);

}  // namespace eindb::cli
