#include <unistd.h>

#include <fstream>

#include "core/base/cache.h"
#include "server/call.h"
#include "server/routes/handlers.h"

namespace eindb::server {
namespace {

std::uint64_t resident_bytes() {
    std::uint64_t total_pages = 0;
    std::uint64_t resident_pages = 0;
    std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
    return resident_pages * sysconf(_SC_PAGESIZE);
}

void write_load(MetricsPage& page, const Shared& shared) {
    page.gauge("connections", "Open connections.", shared.listener.connection_count());
    const auto by_lane = [&](std::string_view name, std::string_view help, auto count) {
        page.declare(name, "gauge", help);
        page.sample(name, R"({lane="read"})", (shared.read.*count)());
        page.sample(name, R"({lane="work"})", (shared.work.*count)());
        page.sample(name, R"({lane="bulk"})", (shared.bulk.*count)());
    };
    by_lane("requests_running", "Requests whose turn has come.", &Lane::running);
    by_lane("requests_queued", "Requests that wait for their turn.", &Lane::queued);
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

void write_storage(MetricsPage& page, const storage::Statistics& stored) {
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
    page.gauge("disk_free_bytes", "Free space on the data folder's disk.", stored.free_disk_bytes);
    page.counter("disk_reclaimed_bytes_total", "Space given back.", stored.reclaimed_bytes);
}

}  // namespace

void get_health(Call& call) { call.reply_json(200, R"({"status":"ok"})"); }

void get_metrics(Call& call) {
    MetricsPage page;
    page.declare("build_info", "gauge", "The server's version.");
    page.sample("build_info", "{version=\"" EINDB_VERSION "\"}", 1);
    call.shared().metrics.write(page);
    write_load(page, call.shared());
    write_memory(page);
    write_storage(page, call.database().statistics());
    call.reply(200, "text/plain; version=0.0.4; charset=utf-8", page.text());
}

}  // namespace eindb::server
