#include "storage/replication/followers.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/base/job.h"

namespace eindb::storage {
namespace {

constexpr std::chrono::hours silence_until_forgotten(24);
constexpr std::size_t most_followers = 256;

}  // namespace

void Followers::note(Report report) {
    const std::lock_guard lock(mutex_);
    const std::string name = report.name;
    reports_.insert_or_assign(name, std::move(report));
    if (reports_.size() > most_followers) {
        reports_.erase(std::ranges::min_element(
            reports_, {}, [](const auto& item) { return item.second.heard; }));
    }
    advanced_.notify_all();
}

std::vector<Followers::Report> Followers::reports() const {
    const std::lock_guard lock(mutex_);
    std::vector<Report> recent;
    for (const auto& [name, report] : reports_) {
        if (Clock::now() - report.heard < silence_until_forgotten) recent.push_back(report);
    }
    return recent;
}

std::size_t Followers::count_with(std::uint64_t commit) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        reports_, [&](const auto& item) { return item.second.commit >= commit; }));
}

void Followers::await(std::uint64_t commit) {
    const std::size_t needed = options_.sync_followers;
    if (needed == 0) return;
    const Job::Wait wait;
    std::unique_lock lock(mutex_);
    if (advanced_.wait_until(lock, deadline_after(options_.sync_timeout),
                             [&] { return count_with(commit) >= needed; })) {
        return;
    }
    fail(
        ErrorCode::commit_unknown,
        "commit {} is on this server's disk, but after {} seconds only {} of the {} followers that "
        "--sync-followers asks for have it, so a fail-over could lose it",
        commit, options_.sync_timeout.count(), count_with(commit), needed);
}

}  // namespace eindb::storage
