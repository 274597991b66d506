#pragma once

#include <cstdint>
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

#include "storage/base/options.h"
#include "storage/catalog/commit_feed.h"
#include "storage/catalog/holds.h"
#include "storage/catalog/lookup.h"

namespace eindb::storage {

using VersionPtr = std::shared_ptr<const Version>;

/// As `Timeline::find`, but always from the catalog.
VersionPtr version_named(const RowStore& rows, std::string_view name, std::uint64_t commit);

/// The latest commit, who still looks at earlier ones, and what recently used names stand for.
/// Safe to call from any thread.
class Timeline {
    /// How many pins there are, by tensor and then commit.
    using Pins = std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t>;

public:
    /// No tensor has this id.
    static constexpr std::uint64_t every_tensor = 0;

    /// While a pin lives, nothing of its tensors that was current at its commit, and is still
    /// there, is freed.
    class Pin {
    public:
        Pin() = default;
        Pin(Pin&& other) noexcept
            : timeline_(std::exchange(other.timeline_, nullptr)), entry_(other.entry_) {}
        Pin& operator=(Pin&& other) noexcept {
            std::swap(timeline_, other.timeline_);
            std::swap(entry_, other.entry_);
            return *this;
        }
        ~Pin();

        std::uint64_t tensor() const { return entry_->first.first; }
        std::uint64_t commit() const { return entry_->first.second; }

    private:
        friend class Timeline;
        Pin(Timeline& timeline, Pins::iterator entry) : timeline_(&timeline), entry_(entry) {}

        Timeline* timeline_ = nullptr;
        Pins::iterator entry_;
    };

    /// A tensor, or `every_tensor`, and a commit.
    using PinnedState = Pins::key_type;

    /// A name and its new version, which is null if the name is now free.
    using Binding = std::pair<std::string, VersionPtr>;

    /// The commits at which a tensor must stay as it was, each list ascending.
    struct HeldCommits {
        /// By pins and snapshots; the last is the latest commit.
        std::vector<std::uint64_t> for_now;
        /// By holds.
        std::vector<std::uint64_t> durably;
    };

    explicit Timeline(const RowStore& rows) : rows_(rows) {}

    std::uint64_t last_commit() const { return last().commit; }
    std::int64_t last_time() const { return last().time; }
    Counters last() const;

    Pin pin_latest();
    Pin pin(std::uint64_t commit, std::uint64_t tensor = every_tensor);
    /// Whether a pin or a snapshot holds `tensor` at `commit`.
    bool is_held(std::uint64_t commit, std::uint64_t tensor) const;
    /// Both lists are of one moment, since a pin may take over from a hold, and a hold from a pin.
    HeldCommits held_commits(std::uint64_t tensor) const;
    /// Those of the latest commit. `publish` and `reset` keep them up to date.
    std::shared_ptr<const Holds> holds() const;
    /// Tells of each commit that `publish` or `reset` makes visible.
    CommitFeed& feed() { return feed_; }

    /// All that pins hold.
    std::vector<PinnedState> pinned_states() const;

    /// The version that `name` had at `commit`, which was pinned while it was the latest or had a
    /// snapshot. Null if there was none.
    VersionPtr find(std::string_view name, std::uint64_t commit);

    /// Makes the next commit visible, and pins it.
    Pin publish(const Counters& counters, const std::vector<Binding>& bindings);
    /// Starts afresh from what the catalog holds.
    void reset(const Counters& counters);

    /// Returns the id and the commit. Throws `busy` if `limit` snapshots exist.
    std::pair<std::string, std::uint64_t> create_snapshot(Seconds ttl, std::size_t limit,
                                                          std::string_view holder);
    /// Ends the holder's snapshot of this id, or all of them. Returns whether there was any.
    bool end_snapshots(std::string_view holder, std::optional<std::string_view> id);
    /// Returns whether `commit` has any.
    bool renew_snapshots(std::uint64_t commit);
    std::optional<std::uint64_t> first_snapshot_from(std::uint64_t commit);
    std::size_t snapshot_count() const;
    void expire_snapshots();
    /// Makes the commits of another database's snapshots readable here, in place of those given
    /// before. The caller keeps them pinned.
    void mirror_snapshots(std::set<std::uint64_t> commits);
    /// Those of both kinds.
    std::set<std::uint64_t> snapshot_commits() const;

private:
    /// What a name has stood for from the commit `since` until now.
    struct Head {
        VersionPtr version;
        std::uint64_t since = 0;
    };
    struct Snapshot {
        std::string id;
        std::string holder;
        Seconds ttl;
        Clock::time_point expiry;
    };

    Pin add_pin(std::uint64_t commit, std::uint64_t tensor = every_tensor);
    void remember(const std::string& name, VersionPtr version);
    void erase_expired_snapshots();
    std::shared_ptr<const Holds> holds_after(const std::vector<Binding>& bindings) const;

    const RowStore& rows_;
    CommitFeed feed_;

    mutable std::mutex mutex_;
    Counters last_;
    Pins pins_;
    std::shared_ptr<const Holds> holds_ = std::make_shared<Holds>(rows_, Holds::ByName(), nullptr);
    std::multimap<std::uint64_t, Snapshot> snapshots_;
    std::set<std::uint64_t> mirrored_snapshots_;
    std::unordered_map<std::string, Head> heads_;
    std::size_t head_bytes_ = 0;
};

}  // namespace eindb::storage
