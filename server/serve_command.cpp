#include "server/serve_command.h"

#include <algorithm>
#include <climits>
#include <fstream>
#include <memory>

#include "core/base/parallel.h"
#include "server/base/text.h"
#include "server/flags.h"
#include "server/following/follower.h"
#include "server/serve.h"

namespace eindb::server {
namespace {

/// The flags that need some work before they become part of a `Config`.
struct ServeFlags {
    Config config;
    std::string token_file;
    std::string read_token_file;
    std::string follow_token_file;
};

void add_basic_flags(Flags& flags, Config& config) {
    flags.value("data", config.storage.folder, "The database's folder")->type_name("FOLDER");
    flags.value("host", config.transport.host, "The address to listen on");
    flags.count("port", config.transport.port, "The port to listen on; 0 picks a free one", 0,
                65535);
    flags.count("threads", config.engine.threads, "Compute threads; 0 is one for each usable core",
                0, 4096);
    flags.size("memory", config.engine.memory_bytes, "The budget for cache and work", 1U << 20U);
    flags.seconds("timeout", config.timeout_seconds,
                  "How long a request may compute; 0 is for ever");
    flags.size("block-size", config.engine.block_bytes, "The size of a new dense tensor's blocks",
               16, 4U << 20U);
    flags
        .count("parent", config.parent, "Stop when this process, which starts the server, ends", 0,
               INT_MAX)
        ->type_name("PID")
        ->default_str("");
    flags.value("log-format", config.log_format, "How log lines are written")
        ->check(CLI::IsMember({"text", "json"}));
    flags.value("log-level", config.log_level, "The least that is logged; requests are info")
        ->check(CLI::IsMember({"debug", "info", "warning", "error", "off"}));
    flags.seconds("log-slow", config.slow_seconds,
                  "Warn of a request that takes longer, with its program; 0 is never");
}

void add_access_flags(Flags& flags, ServeFlags& given) {
    AccessOptions& access = given.config.access;
    http::TransportOptions& transport = given.config.transport;

    flags.heading("Access");
    flags.guard("token", access.token, "The token that may read and write");
    flags.guard("token-file", given.token_file, "The same, from a file");
    flags.guard("read-token", access.read_token, "The token that may only read");
    flags.guard("read-token-file", given.read_token_file, "The same, from a file");
    flags.toggle("read-only", access.read_only, "Refuse every write");
    flags.toggle("no-auth", access.no_auth, "Serve other machines without a token");
    flags.value("allow-origin", access.allowed_origins, "A web origin whose pages may call")
        ->delimiter(',')
        ->default_str("");
    flags.guard("tls-cert", transport.tls_certificate, "A PEM certificate chain");
    flags.guard("tls-key", transport.tls_key, "Its PEM key");
}

void add_follower_flags(Flags& flags, ServeFlags& given) {
    storage::Options& options = given.config.storage;
    flags.heading("Followers");
    flags.guard("follow", options.leader, "Keep a read-only copy of the server at this URL");
    flags.guard("follow-token-file", given.follow_token_file, "A file with that server's token");
    flags.count("sync-followers", options.sync_followers,
                "Followers that must have a write before it succeeds", 0, 100);
    flags.seconds("sync-timeout", options.sync_timeout, "The wait for them", 0.001);
}

void add_archive_flags(Flags& flags, archive::ArchiveOptions& options) {
    flags.heading("Archive");
    flags.guard("archive", options.place,
                "Keep an archive in this folder, or at s3://bucket/prefix");
    flags.duration("archive-keep", options.keep, "How far back it must reach")->default_str("7d");
}

void add_limit_flags(Flags& flags, Config& config) {
    http::TransportOptions& transport = config.transport;
    flags.heading("Limits");
    flags.size("max-header-size", transport.max_header_bytes, "A request's URL and headers", 256);
    flags.size("max-program-size", config.max_program_bytes, "A program with its text parameters");
    flags.count("max-nesting", config.language.nesting, "Brackets and blocks within a program");
    flags.count("max-list-length", config.language.list_length, "Items in a program's list");
    flags.size("max-string-size", config.language.string_bytes, "A program's string");
    flags.size("max-program-memory", config.language.memory_bytes, "A program's lists and graph");
    flags.count("max-graph-nodes", config.engine.max_graph_nodes, "Operations in one plan");
    flags.count("max-dense-elements", config.engine.max_dense_elements, "Elements in one walk");
    flags.count("max-connections", transport.max_connections, "Open connections");
    flags.count("max-running", config.max_running,
                "Requests at once in each queue; 0 follows --memory", 0);
    flags.count("max-queued", config.max_queued, "Requests that wait for their turn", 0);
    flags.count("max-transactions", config.storage.max_transactions, "Open transactions");
    flags.count("max-snapshots", config.storage.max_snapshots, "Open snapshots");
    flags.count("max-contexts", config.max_contexts, "Open contexts");
    flags.size("max-spill-size", config.storage.max_spill_bytes, "Temporary files, together");
    flags.seconds("idle-timeout", transport.idle_seconds, "The wait for a client or a turn", 0.001);
    flags.seconds("transaction-timeout", config.storage.transaction_idle,
                  "The life of an idle transaction", 0.001);
    flags.seconds("idempotency-ttl", config.storage.receipt_lifetime,
                  "How long the key and the reply of a write are kept", 0.001);
    flags.seconds("drain-timeout", transport.drain_seconds, "The wait for requests when stopping");
}

void read_token_file(const std::string& path, std::string& token) {
    if (path.empty()) return;
    if (!token.empty()) fail(ErrorCode::bad_request, "give a token or its file {}, not both", path);
    std::ifstream file(path);
    std::getline(file, token);
    if (token.starts_with("\xEF\xBB\xBF")) token.erase(0, 3);
    token = trim(token);
    if (token.empty()) fail(ErrorCode::bad_request, "cannot read a token from {}", path);
}

Config finish_config(const ServeFlags& given, std::optional<std::size_t> cores) {
    Config config = given.config;
    if (config.engine.threads == 0 && cores) {
        config.engine.threads = std::min<std::size_t>(*cores, thread_count());
    }
    read_token_file(given.token_file, config.access.token);
    read_token_file(given.read_token_file, config.access.read_token);
    if (!config.storage.leader.empty()) {
        config.access.leader = config.storage.leader = leader_url(config.storage.leader);
        config.access.read_only = config.storage.is_replica = true;
        read_token_file(given.follow_token_file, config.follow_token);
    }
    if (config.access.has_tokens() && config.access.token == config.access.read_token) {
        fail(ErrorCode::bad_request, "the read token must differ from the token that may write");
    }
    if (config.transport.tls_certificate.empty() != config.transport.tls_key.empty()) {
        fail(ErrorCode::bad_request, "--tls-cert and --tls-key go together");
    }
    return config;
}

}  // namespace

void add_serve_command(CLI::App& app, const Settings& engine, std::optional<std::size_t> cores) {
    const auto given = std::make_shared<ServeFlags>();
    given->config.engine = engine;
    CLI::App& command = *app.add_subcommand("serve", "Run the server");
    Flags flags(command);
    add_basic_flags(flags, given->config);
    add_access_flags(flags, *given);
    add_follower_flags(flags, *given);
    add_archive_flags(flags, given->config.archive);
    add_limit_flags(flags, given->config);
    command.callback([flags, given, cores] {
        flags.read_environment();
        serve(finish_config(*given, cores));
    });
}

}  // namespace eindb::server
