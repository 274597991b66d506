#include "core/base/job.h"

#include <algorithm>
#include <utility>

#include "core/base/clock.h"
#include "core/base/error.h"

namespace eindb {
namespace {

thread_local const Job* current_job = nullptr;

}  // namespace

Job::Scope::Scope(const Job* job) : previous_(std::exchange(current_job, job)) {}
Job::Scope::~Scope() { current_job = previous_; }

Job::Wait::Wait() : job_(current_job) {
    if (job_ == nullptr) return;
    const std::lock_guard lock(job_->wait_mutex_);
    if (job_->account_->waits++ > 0) return;
    job_->waiting_since_ns_ = coarse_now();
    if (job_->wait_observer_) job_->wait_observer_(true);
}

Job::Wait::~Wait() {
    if (job_ == nullptr) return;
    const std::lock_guard lock(job_->wait_mutex_);
    if (job_->account_->waits == 1) {
        if (job_->deadline_ns_ != 0) job_->deadline_ns_ += coarse_now() - job_->waiting_since_ns_;
        if (job_->wait_observer_) job_->wait_observer_(false);
    }
    --job_->account_->waits;
}

const Job* Job::current() { return current_job; }

void Job::limit_to(double seconds) {
    constexpr double century = 100 * 365 * 86400.0;
    const auto nanoseconds = static_cast<std::int64_t>(std::clamp(seconds, 0.0, century) * 1e9);
    deadline_ns_ = seconds > 0 ? coarse_now() + nanoseconds : 0;
}

void Job::observe_waits(std::function<void(bool)> observer) {
    const std::lock_guard lock(wait_mutex_);
    wait_observer_ = std::move(observer);
}

void Job::check() const {
    if (cancelled_) fail(ErrorCode::timeout, "the request was cancelled");
    if (interrupted_) fail(ErrorCode::cancelled, "the request was cancelled; it changed nothing");
    if (account_->waits > 0) return;
    const std::int64_t deadline = deadline_ns_;
    if (deadline != 0 && coarse_now() > deadline) {
        fail(ErrorCode::timeout, "the request ran past its time limit (--timeout, or timeout=)");
    }
}

void check_job() {
    if (current_job != nullptr) current_job->check();
}

}  // namespace eindb
