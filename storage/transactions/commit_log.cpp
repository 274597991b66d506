#include "storage/transactions/commit_log.h"

#include <algorithm>
#include <queue>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/job.h"
#include "storage/transactions/past.h"

namespace eindb::storage {
namespace {

/// A page of the log ends early once its names and messages take this much.
constexpr std::size_t max_log_page_bytes = std::size_t{4} << 20U;

/// A commit that wrote a tensor, gave it its name or took the name away.
struct LogEvent {
    std::uint64_t commit = 0;
    Tenure tenure;

    bool frees_name() const { return commit == tenure.until; }
    bool operator<(const LogEvent& other) const { return commit < other.commit; }
};

/// Merges the events of many tenures, newest first.
class LogWalk {
public:
    explicit LogWalk(const View& view) : store_(view.store()), own_commit_(view.own_commit()) {}

    /// Adds the newest event of `tenure` up to `commit` whose version is still kept, if any.
    void add(Tenure tenure, std::uint64_t commit) {
        if (tenure.until <= commit && is_kept(tenure, tenure.until - 1))
            return events_.push({tenure.until, std::move(tenure)});
        for (commit = std::min(commit, tenure.until - 1); commit >= tenure.since; --commit) {
            check_job();
            const auto row = version_row_at(store_.rows, tenure.tensor, commit);
            if (!row) return;
            commit = std::max(row->version.commit, tenure.since);
            if (is_kept(tenure, commit)) return events_.push({commit, std::move(tenure)});
        }
    }

    bool is_over() const { return events_.empty(); }

    LogEntry next() {
        const std::uint64_t commit = events_.top().commit;
        std::optional<CommitNote> note;
        std::set<std::string> written;
        std::set<std::string> freed;
        while (!events_.empty() && events_.top().commit == commit) {
            LogEvent event = events_.top();
            events_.pop();
            (event.frees_name() ? freed : written).insert(event.tenure.name);
            if (!note) note = note_in_version(event);
            add(std::move(event.tenure), commit - 1);
        }
        if (!note) note = CommitNote::load(store_.rows, commit, store_.timeline.last_time());
        std::erase_if(freed, [&](const std::string& name) { return written.contains(name); });
        return {.commit = commit,
                .unix_microseconds = note->time,
                .message = std::move(note->message),
                .author = std::move(note->author),
                .tensors = {written.begin(), written.end()},
                .deleted = {freed.begin(), freed.end()}};
    }

private:
    bool is_kept(const Tenure& tenure, std::uint64_t commit) const {
        return kept_version(store_, tenure.tensor, commit, own_commit_) != nullptr;
    }

    std::optional<CommitNote> note_in_version(const LogEvent& event) const {
        const auto version = version_at(store_.rows, event.tenure.tensor, event.commit);
        if (!version || version->commit != event.commit) return std::nullopt;
        return CommitNote{version->time, version->message, version->author};
    }

    Store& store_;
    std::optional<std::uint64_t> own_commit_;
    std::priority_queue<LogEvent> events_;
};

std::size_t bytes_in(const LogEntry& entry) {
    std::size_t bytes = entry.message ? entry.message->size() : 0;
    for (const std::string& name : entry.tensors) bytes += sizeof(std::string) + name.size();
    for (const std::string& name : entry.deleted) bytes += sizeof(std::string) + name.size();
    return bytes;
}

/// The names that may have changed: those that recent commits touched, or else all that have
/// stood for a tensor at `since` or later.
std::set<std::string> names_to_compare(const View& view, std::string_view prefix,
                                       std::uint64_t since) {
    Store& store = view.store();
    if (auto touched = store.timeline.feed().touched_since(prefix, since))
        return std::move(*touched);
    std::set<std::string> names;
    for_each_tenure(store.rows, prefix, view.commit(), [&](const Tenure& tenure) {
        if (tenure.until > since) names.insert(tenure.name);
    });
    return names;
}

}  // namespace

LogPage log_of(const View& view, std::string_view prefix, std::optional<std::uint64_t> before,
               std::size_t limit, const Rights& rights) {
    if (before == 0U) return {};
    const std::uint64_t newest = std::min(view.commit(), before.value_or(UINT64_MAX) - 1);
    LogWalk walk(view);
    for_each_tenure(view.store().rows, prefix, newest, [&](const Tenure& tenure) {
        if (rights.may_read(tenure.name)) walk.add(tenure, newest);
    });

    LogPage page;
    for (std::size_t bytes = 0; !walk.is_over();) {
        if (page.commits.size() == limit || bytes > max_log_page_bytes) {
            page.next = page.commits.empty() ? newest + 1 : page.commits.back().commit;
            break;
        }
        bytes += bytes_in(page.commits.emplace_back(walk.next()));
    }
    return page;
}

NameChanges changes_of(const View& view, std::string_view prefix, std::uint64_t since,
                       const Rights& rights) {
    NameChanges changes;
    if (since >= view.commit()) return changes;
    for (const std::string& name : names_to_compare(view, prefix, since)) {
        check_job();
        if (!rights.may_read(name)) continue;
        if (const VersionPtr now = view.find(name).origin) {
            if (std::max(now->commit, now->named_at) > since) changes.changed.push_back(name);
        } else if (tensor_named(view.store().rows, name, since).tensor != 0) {
            changes.deleted.push_back(name);
        }
    }
    return changes;
}

}  // namespace eindb::storage
