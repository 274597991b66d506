#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/base/settings.h"
#include "protocol/language/program.h"
#include "server/archive/options.h"
#include "server/http/options.h"
#include "storage/base/options.h"

namespace eindb::server {

struct AccessOptions {
    /// Empty means not set.
    std::string token;
    std::string read_token;
    bool read_only = false;
    /// On a follower, which is read-only: its leader's URL.
    std::string leader;
    bool no_auth = false;
    /// Origins such as "https://example.org" whose pages may call the server, or "*".
    std::vector<std::string> allowed_origins;

    bool has_tokens() const { return !token.empty() || !read_token.empty(); }
};

/// Everything that the flags of `eindb serve` decide.
struct Config {
    storage::Options storage{.folder = "./eindb-data"};
    archive::ArchiveOptions archive;
    http::TransportOptions transport;
    AccessOptions access;
    Settings engine;
    language::Limits language;
    /// What a follower shows its leader.
    std::string follow_token;

    /// How long one request may compute; 0 means for ever.
    double timeout_seconds = 600;
    std::size_t max_program_bytes = std::size_t{64} << 20U;
    /// 0 derives it from the memory budget.
    std::size_t max_running = 0;
    std::size_t max_queued = 1024;
    std::size_t max_contexts = 1024;

    /// The process that started the server, and with which it ends; 0 for none.
    int parent = 0;

    /// A request that takes longer is logged with the start of its program; 0 means none is.
    double slow_seconds = 10;
    std::string log_format = "text";
    std::string log_level = "info";
};

}  // namespace eindb::server
