#include "server/serve.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <optional>
#include <thread>

#include "core/base/parallel.h"
#include "core/kernels/gemm.h"
#include "server/dispatcher.h"
#include "storage/base/clock.h"

namespace eindb::server {
namespace {

/// Beyond what it reserves, a running request holds a few boxes and encoded batches.
constexpr std::size_t bytes_per_running_request = std::size_t{16} << 20U;

std::size_t queue_width(const Config& config) {
    if (config.max_running > 0) return config.max_running;
    return std::clamp<std::size_t>(config.engine.memory_bytes / bytes_per_running_request, 8, 64);
}

/// The usual soft limit of 1,024 is below the number of connections that may be open.
void raise_descriptor_limit() {
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/// A deeply nested program needs 4 MiB, and under `ulimit -s unlimited` a thread would get 2.
void ensure_thread_stacks() {
    constexpr std::size_t least = std::size_t{8} << 20U;
    pthread_attr_t attributes;
    if (pthread_getattr_default_np(&attributes) != 0) return;
    std::size_t size = 0;
    pthread_attr_getstacksize(&attributes, &size);
    pthread_attr_setstacksize(&attributes, std::max(size, least));
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

/// Stops the server, as a signal does, once it is no longer the child of `parent`. The kernel's
/// PR_SET_PDEATHSIG would do so as soon as the thread that started the server ended.
std::jthread stop_with(pid_t parent) {
    if (getppid() != parent) fail(ErrorCode::bad_request, "process {} is not the parent", parent);
    return std::jthread([parent](const std::stop_token& stop) {
        while (getppid() == parent) {
            if (!storage::pause_for(std::chrono::milliseconds(100), stop)) return;
        }
        kill(getpid(), SIGTERM);
    });
}

}  // namespace

void serve(const Config& config) {
    log::configure(config.log_format, config.log_level);
    raise_descriptor_limit();
    ensure_thread_stacks();
    // A file that outgrows its resource limit should fail the write, not end the process.
    std::signal(SIGXFSZ, SIG_IGN);
    configure(config.engine);
    // glibc would give the connections eight heaps for each core, and each keeps its own peak.
    mallopt(M_ARENA_MAX, static_cast<int>(std::max<Index>(thread_count(), 2)));
    check_blas();
    const std::jthread watch = config.parent == 0 ? std::jthread() : stop_with(config.parent);

    const auto listener = http::Listener::open(config.transport);
    if (!listener->is_loopback() && !config.access.has_tokens() && !config.access.no_auth) {
        fail(ErrorCode::bad_request,
             "other machines can reach --host {}: set --token, or --no-auth to let anyone in",
             config.transport.host);
    }

    storage::Options options = config.storage;
    options.warn = log::error;
    const auto database = storage::Database::open(std::move(options));

    std::optional<Follower> follower;
    if (config.storage.is_replica) {
        follower.emplace(database->replication(),
                         Follower::Leader{config.storage.leader, config.follow_token},
                         config.storage.folder);
    }

    const auto archiver =
        archive::Archiver::start(*database, config.storage, config.archive,
                                 storage::Seconds(config.transport.drain_seconds));

    Shared shared{.config = config,
                  .database = *database,
                  .listener = *listener,
                  .follower = follower ? &*follower : nullptr,
                  .archiver = archiver.get(),
                  .read = RequestQueue(queue_width(config), config.max_queued),
                  .work = RequestQueue(queue_width(config), config.max_queued),
                  .upload = RequestQueue(queue_width(config), config.max_queued),
                  .download = RequestQueue(queue_width(config), config.max_queued)};
    Dispatcher dispatcher(shared);

    log::info(fmt::format("eindb {} serves {} at commit {}, with {} threads and {} MiB",
                          EINDB_VERSION, config.storage.folder, database->statistics().last_commit,
                          thread_count(), config.engine.memory_bytes >> 20U));
    std::printf("listening on %s\n", listener->url().c_str());
    std::fflush(stdout);
    listener->run(dispatcher);
}

}  // namespace eindb::server
