#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>

#include "server/base/http_client.h"
#include "storage/replication/replication.h"

namespace eindb::server {

/// The leader's replies carry this header if its writes wait for followers.
inline constexpr std::string_view sync_header = "eindb-sync";

/// The value of `--follow`, with a scheme and without a final slash. Throws `bad_request`.
std::string leader_url(std::string_view given);

/// The thread that keeps a replica up to date, by asking its leader for one stream after another.
class Follower {
public:
    struct Leader {
        /// As `leader_url` gives it.
        std::string url;
        std::string token;
    };

    struct Status {
        /// Whether the last request to the leader succeeded.
        bool is_connected = false;
        /// The latest commit that the leader is known to have.
        std::uint64_t leader_commit = 0;
        std::uint64_t lag_commits = 0;
        /// How long ago the replica was last known to lack nothing; 0 if it is so now.
        double lag_seconds = 0;
    };

    /// `folder` is the replica's. Throws if the leader answers now, and refuses this follower.
    Follower(storage::Replication& replica, Leader leader, const std::string& folder);

    /// Callable from any thread.
    Status status() const;
    /// The `X-Request-Id` of its requests, by which a server knows its own when one arrives.
    const std::string& request_id() const { return request_id_; }

private:
    using Clock = std::chrono::steady_clock;

    OutgoingRequest request_for(const std::string& arguments) const;
    void check_reply(const IncomingReply& reply) const;
    [[noreturn]] void refuse_divergence(std::string_view reason) const;
    void check_leader() const;
    void run(const std::stop_token& stop);
    /// Returns whether the leader's writes wait for it.
    bool take_stream(HttpClient& client);

    storage::Replication& replica_;
    const Leader leader_;
    const std::string folder_;
    /// Tells the leader's followers apart, and stays the same when this one restarts.
    const std::string name_;
    const std::string request_id_;

    mutable std::mutex mutex_;
    Status status_;
    /// When the leader last had nothing that the replica has not now.
    Clock::time_point level_at_ = Clock::now();
    std::jthread thread_;
};

}  // namespace eindb::server
