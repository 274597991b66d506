#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "core/base/job.h"
#include "server/request/shared.h"

namespace eindb::server {

/// A request's place in a queue, and its time limit. While its job waits, it holds no place and
/// uses up no time.
class Turn {
public:
    Turn(Shared& shared, Job& job);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    /// Leaves any other queue, and waits in this one. Throws `busy` or `timeout`.
    void enter(RequestQueue& queue);
    void leave() { ticket_.reset(); }
    /// Whether it is in a queue for large bodies or replies.
    bool is_large_transfer() const;

    /// Runs `transfer`, which lasts as long as the client likes, while the request's buffers take
    /// `held_bytes`. If too much memory is held in this way already, the request keeps its place,
    /// so that no further one starts.
    void wait_for_client(std::size_t held_bytes, const std::function<void()>& transfer);

    /// Gives the request all of `--timeout` again, unless the limit was lifted.
    void restart_clock();
    void lift_time_limit();

private:
    Shared* shared_;
    Job* job_;
    std::optional<RequestQueue::Ticket> ticket_;
    /// For the wait that is about to start.
    bool keeps_place_ = false;
    bool has_time_limit_ = true;
};

/// About what a reader or an encoder keeps between two transfers.
std::size_t batch_bytes();

}  // namespace eindb::server
