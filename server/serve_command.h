#pragma once

#include <cstddef>
#include <optional>

#include "core/base/settings.h"

namespace CLI {
class App;
}

namespace eindb::server {

/// Adds `eindb serve`, which runs inside `app.parse`. Its flags start from `engine`, and by default
/// it uses no more than `cores` threads.
void add_serve_command(CLI::App& app, const Settings& engine, std::optional<std::size_t> cores);

}  // namespace eindb::server
