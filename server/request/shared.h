#pragma once

#include "server/http/listener.h"
#include "server/request/config.h"
#include "server/request/metrics.h"
#include "server/request/request_queue.h"
#include "storage/database.h"

namespace eindb::server {

/// What all requests share.
struct Shared {
    const Config& config;
    storage::Database& database;
    const http::Listener& listener;

    /// Plain reads have a queue apart from the work of programs and writes, which may take long or
    /// wait for locks. A request with a large body or reply moves on to `bulk`, where a slow client
    /// can keep only other large transfers waiting.
    RequestQueue read;
    RequestQueue work;
    RequestQueue bulk;
    RequestMetrics metrics{};
};

}  // namespace eindb::server
