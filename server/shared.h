#pragma once

#include "server/config.h"
#include "server/http/listener.h"
#include "server/lane.h"
#include "server/metrics.h"
#include "storage/database.h"

namespace eindb::server {

/// What all requests share.
struct Shared {
    const Config& config;
    storage::Database& database;
    const http::Listener& listener;

    /// Requests start in `brief`. One with a large body or reply moves to `bulk`, where a slow
    /// client can keep only other large transfers waiting.
    Lane brief;
    Lane bulk;
    RequestMetrics metrics{};
};

}  // namespace eindb::server
