#include "server/request/turn.h"

#include <algorithm>

#include "core/tensor/traverse.h"

namespace eindb::server {
namespace {

/// Counts bytes among those of paused transfers while it lives.
class PausedBytes {
public:
    PausedBytes(Shared& shared, std::size_t bytes)
        : shared_(&shared), bytes_(bytes), total_(shared.paused_bytes += bytes) {}
    ~PausedBytes() { shared_->paused_bytes -= bytes_; }
    PausedBytes(const PausedBytes&) = delete;
    PausedBytes& operator=(const PausedBytes&) = delete;

    /// They are kept apart from working memory, for which no request should wait on a client.
    bool fit() const {
        constexpr std::size_t least_limit = std::size_t{128} << 20U;
        return total_ <= std::max(shared_->config.engine.memory_bytes / 2, least_limit);
    }

private:
    Shared* shared_;
    std::size_t bytes_;
    std::size_t total_;
};

}  // namespace

Turn::Turn(Shared& shared, Job& job)
    : shared_(&shared), job_(&job), server_seconds_(shared.config.timeout_seconds) {
    job.limit_to(0);
    job.observe_waits([this](bool is_waiting) {
        if (ticket_) ticket_->set_paused(is_waiting && !keeps_place_);
    });
}

Turn::~Turn() { job_->observe_waits(nullptr); }

void Turn::enter(RequestQueue& queue) {
    if (ticket_ && &ticket_->queue() == &queue) return;
    leave();
    const Job::Wait wait;
    ticket_.emplace(queue, shared_->config.transport.idle_seconds);
}

bool Turn::is_large_transfer() const {
    return ticket_ &&
           (&ticket_->queue() == &shared_->upload || &ticket_->queue() == &shared_->download);
}

void Turn::wait_for_client(std::size_t held_bytes, const std::function<void()>& transfer) {
    std::optional<PausedBytes> paused;
    if (ticket_ && !paused.emplace(*shared_, held_bytes).fit()) paused.reset();
    keeps_place_ = !paused;
    const Job::Wait wait;
    keeps_place_ = false;
    transfer();
}

double Turn::time_limit() const {
    const auto [lower, higher] = std::minmax(server_seconds_, own_seconds_);
    return lower > 0 ? lower : higher;
}

void Turn::restart_clock() { job_->limit_to(time_limit()); }

void Turn::lower_time_limit(double seconds) {
    if (seconds <= 0) {
        fail(ErrorCode::bad_request, "the parameter 'timeout' must be above 0, not {}", seconds);
    }
    // Under a shorter limit, even the quickest request would fail now and then.
    constexpr double least_seconds = 0.1;
    own_seconds_ = std::max(seconds, least_seconds);
    restart_clock();
}

void Turn::lift_time_limit() {
    server_seconds_ = 0;
    restart_clock();
}

void Turn::stop_clock() {
    own_seconds_ = 0;
    lift_time_limit();
}

std::size_t batch_bytes() { return batch_elements(DType::float32) * item_size(DType::float32); }

}  // namespace eindb::server
