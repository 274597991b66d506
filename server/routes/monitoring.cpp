#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "core/memory/buffer_pool.h"
#include "core/memory/cache.h"
#include "server/request/request.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace payload {

constexpr Payload text{.forms = {{{"text/plain"}}}};

}  // namespace payload

namespace {

std::uint64_t resident_bytes() {
    std::uint64_t total_pages = 0;
    std::uint64_t resident_pages = 0;
    std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
    return resident_pages * sysconf(_SC_PAGESIZE);
}

void write_load(MetricsPage& page, const Shared& shared) {
    page.gauge("connections", "Open connections.", shared.listener.connection_count());
    page.counter("programs_parsed_total", "Parsings of stored programs.",
                 shared.programs.parse_count());
    page.gauge("contexts", "Open contexts.", shared.contexts.count());
    const auto by_queue = [&](std::string_view name, std::string_view help, auto count) {
        page.declare(name, "gauge", help);
        page.sample(name, R"({lane="read"})", (shared.read.*count)());
        page.sample(name, R"({lane="work"})", (shared.work.*count)());
        page.sample(name, R"({lane="bulk"})",
                    (shared.upload.*count)() + (shared.download.*count)());
    };
    by_queue("requests_running", "Requests whose turn has come.", &RequestQueue::running);
    by_queue("requests_paused", "Running requests that wait, and hold no place.",
             &RequestQueue::paused);
    by_queue("requests_queued", "Requests that wait for their turn.", &RequestQueue::queued);
    page.gauge("requests_parked", "Requests that wait for a commit, and hold no thread.",
               shared.listener.parked_count());
}

void write_memory(MetricsPage& page) {
    page.gauge("memory_budget_bytes", "The value of --memory.", settings().memory_bytes);
    page.gauge("memory_resident_bytes", "The process's resident memory.", resident_bytes());
    page.gauge("memory_buffer_bytes", "Live buffers, with the cache's.", buffer_bytes_in_use());
    page.gauge("memory_reserved_bytes", "Working memory held by requests.", Reservation::claimed());

    const cache::Statistics cached = cache::statistics();
    page.gauge("cache_bytes", "What the cache holds.", cached.bytes);
    page.gauge("cache_capacity_bytes", "What the cache may hold now.", cached.capacity);
    page.counter("cache_hits_total", "Reads served from the cache.", cached.hits);
    page.counter("cache_misses_total", "Reads that the cache could not serve.", cached.misses);
}

void write_storage(MetricsPage& page, const storage::DatabaseStats& stored) {
    page.gauge("last_commit", "The number of the latest commit.", stored.last_commit);
    page.counter("commits_total", "Commits.", stored.commits);
    page.counter("commit_syncs_total", "Syncs of the log, which commits share.", stored.syncs);
    page.counter("commit_reruns_total", "Requests run again after a conflict.", stored.reruns);
    page.gauge("transactions", "Open transactions.", stored.open_transactions);
    page.gauge("snapshots", "Open snapshots.", stored.snapshots);
    page.gauge("writable", "0 while a disk failure keeps writes out.", stored.writable ? 1 : 0);

    page.gauge("disk_segment_bytes", "Files of dense blocks.", stored.segment_bytes);
    page.gauge("disk_catalog_bytes", "The catalog, with sparse entries.", stored.catalog_bytes);
    page.gauge("disk_spill_bytes", "Temporary files.", stored.spill_bytes);
    page.counter("disk_spilled_bytes_total", "Written to temporary files.", spilled_bytes());
    page.gauge("disk_free_bytes", "Free space on the data folder's disk.", stored.free_disk_bytes);
    page.counter("catalog_rows_read_total", "Rows read from the catalog.",
                 stored.catalog_rows_read);
    page.counter("disk_reclaimed_bytes_total", "Space given back.", stored.reclaimed_bytes);
}

void write_following(MetricsPage& page, const Shared& shared) {
    const std::uint64_t last = shared.database.replication().position().commit;
    if (shared.follower != nullptr) {
        const Follower::Status status = shared.follower->status();
        page.gauge("leader_connected", "1 if the last request to the leader succeeded.",
                   status.is_connected ? 1 : 0);
        page.gauge("leader_commit", "The leader's latest known commit.", status.leader_commit);
        page.gauge("lag_commits", "Commits that this follower lacks.", status.lag_commits);
        page.gauge("lag_seconds", "Since it was last known to lack nothing.", status.lag_seconds);
    }

    using Report = storage::Followers::Report;
    const std::vector<Report> reports = shared.database.followers().reports();
    const auto by_follower = [&](std::string_view name, std::string_view help, auto value) {
        if (!reports.empty()) page.declare(name, "gauge", help);
        for (const Report& report : reports)
            page.sample(name, fmt::format(R"({{follower="{}"}})", report.name), value(report));
    };
    by_follower("follower_commit", "What a follower has on disk.",
                [](const Report& report) { return report.commit; });
    by_follower("follower_lag_commits", "Commits that a follower lacks.",
                [&](const Report& report) { return last - std::min(last, report.commit); });
    by_follower("follower_silence_seconds", "Since a follower's last request.",
                [](const Report& report) {
                    return storage::Seconds(storage::Clock::now() - report.heard).count();
                });
}

void write_archive(MetricsPage& page, const archive::ArchiveStatus& status) {
    page.gauge("archived_commit", "The latest commit in the archive.", status.commit);
    page.gauge("archive_lag_seconds", "How long a commit may have waited for the archive.",
               status.lag_seconds);
    page.gauge("archive_healthy", "0 while archiving fails.", status.is_healthy ? 1 : 0);
    page.counter("archive_errors_total", "Failed attempts.", status.errors);
    page.counter("archive_sent_bytes_total", "Stored in the archive.", status.sent_bytes);
    page.counter("archive_copies_total", "Full copies stored in the archive.", status.copies);
}

void get_health(Request& request) { request.reply_json(200, R"({"status":"ok"})"); }

void get_metrics(Request& request) {
    // They hold no names, but they count the data and the requests of everyone.
    request.rights().require_read("");
    MetricsPage page;
    page.declare("build_info", "gauge", "The server's version.");
    page.sample("build_info", "{version=\"" EINDB_VERSION "\"}", 1);
    request.shared().metrics.write(page);
    write_load(page, request.shared());
    write_memory(page);
    write_storage(page, request.database().statistics());
    write_following(page, request.shared());
    if (const auto* archiver = request.shared().archiver) write_archive(page, archiver->status());
    request.reply(200, "text/plain; version=0.0.4; charset=utf-8", page.text());
}

}  // namespace

Routes monitoring_routes() {
    return {
        {.methods = "GET",
         .path = "/metrics",
         .access = AccessLevel::read,
         .handle = get_metrics,
         .id = "metrics",
         .summary = "Report metrics for Prometheus",
         .gives = payload::text,
         .queue = QueueKind::none},
        {.methods = "GET",
         .path = "/health",
         .access = AccessLevel::open,
         .handle = get_health,
         .id = "health",
         .summary = "Show that the server is alive",
         .queue = QueueKind::none},
    };
}

}  // namespace eindb::server
