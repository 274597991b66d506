#include "server/request/request_queue.h"

#include <chrono>
#include <utility>

#include "core/base/error.h"
#include "core/base/job.h"

namespace eindb::server {

RequestQueue::Ticket::Ticket(RequestQueue& queue, double patience_seconds) : queue_(&queue) {
    queue.enter(patience_seconds);
}

RequestQueue::Ticket::~Ticket() {
    const std::lock_guard lock(queue_->mutex_);
    --queue_->running_;
    if (is_paused_) --queue_->paused_;
    queue_->wake_next();
}

void RequestQueue::Ticket::set_paused(bool is_paused) {
    const std::lock_guard lock(queue_->mutex_);
    if (std::exchange(is_paused_, is_paused) == is_paused) return;
    is_paused ? ++queue_->paused_ : --queue_->paused_;
    queue_->wake_next();
}

void RequestQueue::enter(double patience_seconds) {
    std::unique_lock lock(mutex_);
    if (has_room() && waiting_.empty()) {
        ++running_;
        return;
    }
    if (waiting_.size() >= max_queued_) {
        fail(ErrorCode::busy,
             "{} requests are running and {} are waiting (--max-queued); try again", running_,
             waiting_.size());
    }

    const auto place = waiting_.emplace(waiting_.end());
    const auto is_my_turn = [&] { return has_room() && place == waiting_.begin(); };
    const auto start = std::chrono::steady_clock::now();
    try {
        while (!place->wait_for(lock, std::chrono::milliseconds(100), is_my_turn)) {
            check_job();
            if (std::chrono::steady_clock::now() - start >
                std::chrono::duration<double>(patience_seconds)) {
                fail(ErrorCode::busy,
                     "the request waited {} s behind others (--max-running); try again",
                     patience_seconds);
            }
        }
    } catch (const Error&) {
        waiting_.erase(place);
        wake_next();
        throw;
    }
    waiting_.erase(place);
    ++running_;
    wake_next();
}

std::size_t RequestQueue::running() const {
    const std::lock_guard lock(mutex_);
    return running_;
}

std::size_t RequestQueue::queued() const {
    const std::lock_guard lock(mutex_);
    return waiting_.size();
}

std::size_t RequestQueue::paused() const {
    const std::lock_guard lock(mutex_);
    return paused_;
}

void RequestQueue::wake_next() {
    if (has_room() && !waiting_.empty()) waiting_.front().notify_one();
}

}  // namespace eindb::server
