#pragma once

#include <atomic>
#include <cstddef>

#include "server/archive/archiver.h"
#include "server/following/follower.h"
#include "server/http/listener.h"
#include "server/request/config.h"
#include "server/request/contexts.h"
#include "server/request/idempotency.h"
#include "server/request/metrics.h"
#include "server/request/programs.h"
#include "server/request/request_queue.h"
#include "server/request/running_requests.h"
#include "server/request/tokens.h"
#include "storage/database.h"

namespace eindb::server {

/// What all requests share.
struct Shared {
    const Config& config;
    storage::Database& database;
    const http::Listener& listener;
    /// Null unless the server follows a leader.
    const Follower* follower = nullptr;
    /// Null unless the server keeps an archive.
    const archive::Archiver* archiver = nullptr;

    /// Plain reads have a queue apart from the work of programs and writes, which may take long. A
    /// request with a large body or reply moves on to one of the other two.
    RequestQueue read;
    RequestQueue work;
    RequestQueue upload;
    RequestQueue download;
    /// What the buffers of transfers that are paused for their clients take; see `Turn`.
    std::atomic<std::size_t> paused_bytes = 0;
    RequestMetrics metrics{};
    Contexts contexts{config.max_contexts};
    RunningRequests running{};
    KeysInUse keys_in_use{};
    Programs programs{config.language};
    Tokens tokens{database, [this](const std::string& holder) {
                      running.cancel({.owner = holder});
                      contexts.end_all_of(holder);
                      database.release(holder);
                  }};
};

}  // namespace eindb::server
