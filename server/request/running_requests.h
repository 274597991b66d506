#pragma once

#include <atomic>
#include <chrono>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/progress.h"
#include "server/http/exchange.h"

namespace eindb::server {

/// The request's `X-Request-Id`, if it is a short word of visible ASCII; otherwise a new id.
std::string request_id(const http::Exchange& exchange);

/// What is shown of a request under way.
struct RunningRequest {
    std::string id;
    std::optional<std::string> author;
    std::string route;
    std::string method;
    std::string path;
    std::string peer;
    /// Its start only.
    std::optional<std::string> program;
    double seconds = 0;
    bool is_waiting = false;
    std::optional<Progress> progress;
};

/// The requests under way, which can be listed and cancelled. Callable from any thread.
class RunningRequests {
public:
    /// Whose requests to look at: those of one `Request::owner`, or everyone's. The same for ids.
    struct Filter {
        std::optional<std::string> owner;
        std::optional<std::string> id;
    };

    /// Lists a request while it lives, parked or not. The exchange and the route must outlive it.
    class Entry {
    public:
        struct Identity {
            std::string id;
            std::string owner;
            std::optional<std::string> author;
            std::string_view route;
        };

        Entry(RunningRequests& all, http::Exchange& exchange, Identity identity);
        ~Entry();
        Entry(const Entry&) = delete;
        Entry& operator=(const Entry&) = delete;

        const std::string& id() const { return identity_.id; }
        /// While the request is parked, cancelling it calls `wake`. Null says that it runs again.
        void set_parked(http::Parked::Wake wake);
        void set_program(std::string_view text);
        /// For the request's own thread.
        const std::optional<std::string>& program() const { return program_; }
        /// From now on, cancelling has no effect, since the request has written.
        void make_final();
        /// From now on it is not listed, since its client may have the whole reply.
        void withdraw() { is_withdrawn_ = true; }

    private:
        friend RunningRequests;

        bool matches(const Filter& filter) const;
        RunningRequest describe() const;

        RunningRequests* all_;
        http::Exchange* exchange_;
        Identity identity_;
        std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
        std::list<Entry*>::iterator place_;
        std::optional<std::string> program_;
        http::Parked::Wake wake_;
        bool is_cancelled_ = false;
        bool is_final_ = false;
        std::atomic<bool> is_withdrawn_ = false;
    };

    /// Both leave out the request that asks, which is that of the current job. Oldest first.
    std::vector<RunningRequest> list(const Filter& filter) const;
    /// Returns whether any request matched.
    bool cancel(const Filter& filter);

private:
    mutable std::mutex mutex_;
    std::list<Entry*> entries_;
};

}  // namespace eindb::server
