#pragma once

#include "server/request/config.h"

namespace eindb::server {

/// Opens the database and serves it until SIGINT or SIGTERM. Throws `Error` if it cannot start.
void serve(const Config& config);

}  // namespace eindb::server
