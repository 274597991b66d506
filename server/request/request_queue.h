#pragma once

#include <condition_variable>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>

namespace eindb::server {

/// Lets a bounded number of requests run at once, which bounds the memory that their buffers take.
/// The others wait their turn, in order.
class RequestQueue {
public:
    struct Leave {
        void operator()(RequestQueue* queue) const { queue->leave(); }
    };
    /// A place in the queue, given up when it is destroyed.
    using Ticket = std::unique_ptr<RequestQueue, Leave>;

    RequestQueue(std::size_t width, std::size_t max_queued)
        : width_(width), max_queued_(max_queued) {}

    /// Throws `busy` if the queue is full or the turn does not come within `patience_seconds`, and
    /// `timeout` if the current job ends first.
    Ticket enter(double patience_seconds);

    std::size_t running() const;
    std::size_t queued() const;

private:
    void leave();
    void wake_next();

    const std::size_t width_;
    const std::size_t max_queued_;
    mutable std::mutex mutex_;
    std::size_t running_ = 0;
    std::list<std::condition_variable> waiting_;
};

}  // namespace eindb::server
