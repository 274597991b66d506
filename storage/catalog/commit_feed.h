#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace eindb::storage {

/// Any commit after the one numbered `after`; or, with a prefix, one that touches a tensor's name
/// under it.
struct AwaitedCommit {
    std::uint64_t after = 0;
    std::optional<std::string> prefix{};
};

/// Remembers which names the latest commits touched, and wakes those who wait for a commit. Those
/// whom a commit does not concern cost it nothing. Safe to call from any thread.
class CommitFeed {
public:
    /// Runs on the thread that commits, so it must not block, throw or call the feed.
    using Wake = std::function<void()>;
    /// Once this is released, its `Wake` is not called. Release it before the feed.
    using Subscription = std::shared_ptr<void>;

    /// Calls `wake` once, when such a commit may have become visible; at once if it has already.
    [[nodiscard]] Subscription subscribe(const AwaitedCommit& awaited, Wake wake);

    /// The names under `prefix` that commits after `since` touched. Empty if that is too long ago.
    std::optional<std::set<std::string>> touched_since(std::string_view prefix,
                                                       std::uint64_t since) const;

    /// Call `record` before a commit becomes visible, with the tensors' names that it touches, and
    /// `announce` after.
    void record(std::uint64_t commit, const std::vector<std::string_view>& names);
    void announce(std::uint64_t commit);
    /// Starts afresh at `commit`, up to which anything may have changed.
    void reset(std::uint64_t commit);

private:
    struct Touch {
        std::string name;
        std::uint64_t commit = 0;
    };
    /// Each with the number of its subscription.
    template <class Key>
    using Waiters = std::map<std::pair<Key, std::uint64_t>, Wake>;

    bool has_come(const AwaitedCommit& awaited) const;
    void wake_prefixes_of(std::string_view name);
    void wake_up_to(std::uint64_t commit);

    mutable std::mutex mutex_;
    /// The last touch of each name after the commit `forgotten_`, newest first. So a tensor that is
    /// written all the time pushes out no other.
    std::list<Touch> touches_;
    std::unordered_map<std::string_view, std::list<Touch>::iterator> by_name_;
    std::size_t touch_bytes_ = 0;
    std::uint64_t forgotten_ = 0;
    std::uint64_t announced_ = 0;

    std::uint64_t subscriptions_ = 0;
    Waiters<std::uint64_t> by_commit_;
    Waiters<std::string> by_prefix_;
};

}  // namespace eindb::storage
