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

const Job* Job::current() { return current_job; }

void Job::limit_to(double seconds) {
    constexpr double century = 100 * 365 * 86400.0;
    const auto nanoseconds = static_cast<std::int64_t>(std::clamp(seconds, 0.0, century) * 1e9);
    deadline_ns_ = seconds > 0 ? coarse_now() + nanoseconds : 0;
}

void Job::check() const {
    if (cancelled_) fail(ErrorCode::timeout, "the request was cancelled");
    const std::int64_t deadline = deadline_ns_;
    if (deadline != 0 && coarse_now() > deadline) {
        fail(ErrorCode::timeout, "the request ran past the server's time limit (--timeout)");
    }
}

void check_job() {
    if (current_job != nullptr) current_job->check();
}

}  // namespace eindb
