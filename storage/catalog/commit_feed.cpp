#include "storage/catalog/commit_feed.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/base/settings.h"

namespace eindb::storage {
namespace {

constexpr std::size_t most_touch_bytes = std::size_t{8} << 20U;

std::size_t touch_weight(std::string_view name) { return 128 + name.size(); }

}  // namespace

CommitFeed::Subscription CommitFeed::subscribe(const AwaitedCommit& awaited, Wake wake) {
    const std::lock_guard lock(mutex_);
    if (has_come(awaited)) {
        wake();
        return nullptr;
    }
    const std::uint64_t number = ++subscriptions_;
    if (awaited.prefix) {
        by_prefix_.emplace(std::pair(*awaited.prefix, number), std::move(wake));
    } else {
        by_commit_.emplace(std::pair(awaited.after, number), std::move(wake));
    }
    return {this, [awaited, number](CommitFeed* feed) {
                const std::lock_guard unsubscribing(feed->mutex_);
                feed->by_prefix_.erase({awaited.prefix.value_or(""), number});
                feed->by_commit_.erase({awaited.after, number});
            }};
}

bool CommitFeed::has_come(const AwaitedCommit& awaited) const {
    if (awaited.after >= announced_) return false;
    if (!awaited.prefix || awaited.after < forgotten_) return true;
    for (const auto& [name, commit] : touches_) {
        if (commit <= awaited.after) break;
        if (commit <= announced_ && name.starts_with(*awaited.prefix)) return true;
    }
    return false;
}

std::optional<std::set<std::string>> CommitFeed::touched_since(std::string_view prefix,
                                                               std::uint64_t since) const {
    const std::lock_guard lock(mutex_);
    if (since < forgotten_) return std::nullopt;
    std::set<std::string> names;
    for (const auto& [name, commit] : touches_) {
        if (commit <= since) break;
        if (name.starts_with(prefix)) names.insert(name);
    }
    return names;
}

void CommitFeed::record(std::uint64_t commit, const std::vector<std::string_view>& names) {
    const std::lock_guard lock(mutex_);
    for (const std::string_view name : names) {
        if (const auto known = by_name_.find(name); known != by_name_.end()) {
            touches_.splice(touches_.begin(), touches_, known->second);
            touches_.front().commit = commit;
        } else {
            touches_.push_front({std::string(name), commit});
            by_name_.emplace(touches_.front().name, touches_.begin());
            touch_bytes_ += touch_weight(name);
        }
    }
}

void CommitFeed::announce(std::uint64_t commit) {
    const std::lock_guard lock(mutex_);
    for (const Touch& touch : touches_) {
        if (touch.commit <= announced_) break;
        wake_prefixes_of(touch.name);
    }
    announced_ = commit;
    wake_up_to(commit);

    while (touch_bytes_ > std::min(most_touch_bytes, settings().memory_bytes / 256)) {
        const Touch& oldest = touches_.back();
        forgotten_ = oldest.commit;
        touch_bytes_ -= touch_weight(oldest.name);
        by_name_.erase(oldest.name);
        touches_.pop_back();
    }
}

void CommitFeed::reset(std::uint64_t commit) {
    const std::lock_guard lock(mutex_);
    by_name_.clear();
    touches_.clear();
    touch_bytes_ = 0;
    forgotten_ = announced_ = commit;
    wake_up_to(commit);
    for (const auto& [key, wake] : std::exchange(by_prefix_, {})) wake();
}

void CommitFeed::wake_up_to(std::uint64_t commit) {
    while (!by_commit_.empty() && by_commit_.begin()->first.first < commit) {
        by_commit_.extract(by_commit_.begin()).mapped()();
    }
}

void CommitFeed::wake_prefixes_of(std::string_view name) {
    // Of the prefixes that do not sort after the name, the last either starts it, or shows by what
    // the two have in common how long one that does can be.
    while (!by_prefix_.empty()) {
        const auto later = by_prefix_.upper_bound({std::string(name), UINT64_MAX});
        if (later == by_prefix_.begin()) return;
        const auto last = std::prev(later);
        const std::string& prefix = last->first.first;
        if (name.starts_with(prefix)) {
            by_prefix_.extract(last).mapped()();
        } else {
            name = {name.begin(), std::ranges::mismatch(name, prefix).in1};
        }
    }
}

}  // namespace eindb::storage
