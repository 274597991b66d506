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

    /// In seconds; 0 is none.
    double time_limit() const;
    /// Gives the request all of its time again.
    void restart_clock();
    /// Each restarts the clock. The first sets the request's own limit, the second takes away that
    /// of `--timeout`, and the third takes away both.
    void lower_time_limit(double seconds);
    void lift_time_limit();
    void stop_clock();

private:
    Shared* shared_;
    Job* job_;
    std::optional<RequestQueue::Ticket> ticket_;
    /// For the wait that is about to start.
    bool keeps_place_ = false;
    /// The lower one holds; 0 is none.
    double server_seconds_;
    double own_seconds_ = 0;
};

/// About what a reader or an encoder keeps between two transfers.
std::size_t batch_bytes();

}  // namespace eindb::server
