#include "storage/catalog/commit_feed.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "core/base/settings.h"

namespace eindb::storage {
namespace {

std::span<const std::string> starting_with(const std::vector<std::string>& sorted,
                                           std::string_view prefix) {
    const auto first = std::lower_bound(sorted.begin(), sorted.end(), prefix);
    return {first, std::partition_point(first, sorted.end(), [&](const std::string& name) {
                return name.starts_with(prefix);
            })};
}

}  // namespace

std::size_t CommitFeed::Recent::bytes() const {
    std::size_t total = sizeof(Recent);
    for (const std::string& name : names) total += sizeof(std::string) + name.size();
    return total;
}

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
    const auto first = std::ranges::upper_bound(recent_, awaited.after, {}, &Recent::commit);
    return std::any_of(first, recent_.end(), [&](const Recent& recent) {
        return recent.commit <= announced_ && !starting_with(recent.names, *awaited.prefix).empty();
    });
}

std::optional<std::set<std::string>> CommitFeed::touched_since(std::string_view prefix,
                                                               std::uint64_t since) const {
    const std::lock_guard lock(mutex_);
    if (since < forgotten_) return std::nullopt;
    std::set<std::string> names;
    for (auto recent = recent_.rbegin(); recent != recent_.rend() && recent->commit > since;
         ++recent) {
        for (const std::string& name : starting_with(recent->names, prefix)) names.insert(name);
    }
    return names;
}

void CommitFeed::record(std::uint64_t commit, std::vector<std::string> names) {
    std::ranges::sort(names);
    const std::lock_guard lock(mutex_);
    recent_bytes_ += recent_.emplace_back(Recent{commit, std::move(names)}).bytes();
}

void CommitFeed::announce() {
    constexpr std::size_t most_bytes = std::size_t{2} << 20U;
    const std::lock_guard lock(mutex_);
    announced_ = recent_.back().commit;
    wake_up_to(announced_);
    for (const std::string& name : recent_.back().names) wake_prefixes_of(name);

    while (recent_bytes_ > std::min(most_bytes, settings().memory_bytes / 256)) {
        forgotten_ = recent_.front().commit;
        recent_bytes_ -= recent_.front().bytes();
        recent_.pop_front();
    }
}

void CommitFeed::reset(std::uint64_t commit) {
    const std::lock_guard lock(mutex_);
    recent_.clear();
    recent_bytes_ = 0;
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
