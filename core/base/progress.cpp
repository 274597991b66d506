#include "core/base/progress.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/base/clock.h"
#include "core/base/parallel.h"

namespace eindb {
namespace {

constexpr double no_progress = -1;
constexpr std::int64_t noticeable_pass_ns = 200'000'000;
/// A smaller share is not divided, so inner loops never touch what threads share.
constexpr double least_divided_share = 1.0 / 1024;

thread_local CountedLoop::Step* current_step = nullptr;

void end_pass(JobAccount& account) {
    account.progress.store(no_progress, std::memory_order_relaxed);
    if (coarse_now() - account.pass_began_ns >= noticeable_pass_ns) ++account.pass;
}

}  // namespace

std::optional<Progress> progress_of(const JobAccount& account) {
    const Index passes_before = account.pass;
    const double share = account.progress;
    if (share < 0 || passes_before != account.pass) return std::nullopt;
    // A brief pass is more likely one of many than the job's main work.
    if (coarse_now() - account.pass_began_ns < noticeable_pass_ns) return std::nullopt;
    return Progress{passes_before + 1, std::min(share, 1.0)};
}

void reset_progress(JobAccount& account) {
    account.progress.store(no_progress, std::memory_order_relaxed);
    account.pass.store(0, std::memory_order_relaxed);
}

CountedLoop::CountedLoop(Index total, Index first, Index end) {
    const Job* job = Job::current();
    if (total <= 1 || job == nullptr) return;
    account_ = job->account().get();
    if (current_step == nullptr) {
        share_of_step_ = 1 / static_cast<double>(total);
        ends_pass_ = end == total;
        if (first == 0) account_->pass_began_ns.store(coarse_now(), std::memory_order_relaxed);
        // Another pass may have come between two calls.
        account_->progress.store(static_cast<double>(first) * share_of_step_,
                                 std::memory_order_relaxed);
    } else if (double& share = current_step->share_; share >= least_divided_share) {
        share_of_step_ = share / static_cast<double>(total - first);
        share = share_of_step_ * static_cast<double>(total - end);
    }
}

CountedLoop::~CountedLoop() {
    if (ends_pass_) end_pass(*account_);
}

CountedLoop::Step::Step(const CountedLoop& loop, Index count)
    : account_(loop.account_),
      share_(loop.share_of_step_ * static_cast<double>(count)),
      outer_(current_step) {
    if (account_ != nullptr) current_step = this;
}

CountedLoop::Step::Step() : outer_(std::exchange(current_step, this)) {}

CountedLoop::Step::~Step() {
    current_step = outer_;
    if (share_ > 0) account_->progress.fetch_add(share_, std::memory_order_relaxed);
}

void counted_parallel_for(Index count, const std::function<void(Index)>& body) {
    const CountedLoop loop(count);
    parallel_for(count, [&](Index item) {
        const CountedLoop::Step step(loop);
        body(item);
    });
}

}  // namespace eindb
