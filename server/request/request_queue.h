#pragma once

#include <condition_variable>
#include <cstddef>
#include <list>
#include <mutex>

namespace eindb::server {

/// Lets a bounded number of requests run at once, which bounds the memory that their buffers take.
/// The others wait their turn, in order.
class RequestQueue {
public:
    /// One request's turn, which ends when this is destroyed. Callable from any thread.
    class Ticket {
    public:
        /// Waits for a place. Throws `busy` if the queue is full or the turn does not come within
        /// `patience_seconds`, and `timeout` if the current job ends first.
        Ticket(RequestQueue& queue, double patience_seconds);
        ~Ticket();
        Ticket(const Ticket&) = delete;
        Ticket& operator=(const Ticket&) = delete;

        const RequestQueue& queue() const { return *queue_; }

        /// A paused request leaves its place to the next. It goes on at once, even if the queue is
        /// then over its width, since it may hold locks that others are waiting for.
        void set_paused(bool is_paused);

    private:
        RequestQueue* queue_;
        bool is_paused_ = false;
    };

    RequestQueue(std::size_t width, std::size_t max_queued)
        : width_(width), max_queued_(max_queued) {}

    /// Those whose turn has come, and those of them that are paused.
    std::size_t running() const;
    std::size_t paused() const;
    std::size_t queued() const;

private:
    void enter(double patience_seconds);
    bool has_room() const { return running_ - paused_ < width_; }
    void wake_next();

    const std::size_t width_;
    const std::size_t max_queued_;
    mutable std::mutex mutex_;
    std::size_t running_ = 0;
    std::size_t paused_ = 0;
    std::list<std::condition_variable> waiting_;
};

}  // namespace eindb::server
