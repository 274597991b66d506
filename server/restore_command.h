#pragma once

#include "core/base/settings.h"

namespace CLI {
class App;
}

namespace eindb::server {

/// Adds `eindb restore`, which runs inside `app.parse`. It makes a data folder from an archive,
/// with progress on standard error, and prints its commit.
void add_restore_command(CLI::App& app, const Settings& engine);

}  // namespace eindb::server
