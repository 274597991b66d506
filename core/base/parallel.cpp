#include "core/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/base/job.h"
#include "core/base/progress.h"
#include "core/base/settings.h"

#ifndef EINDB_PLAIN_THREADS
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#endif

namespace eindb {
namespace {

/// The items of one `parallel_for`, which any number of threads take in turn.
class SharedLoop {
public:
    SharedLoop(Index count, const std::function<void(Index)>& body)
        : count_(count), body_(body), failed_item_(count) {}

    void work() {
        const Job::Scope scope(job_);
        std::optional<CountedLoop::Step> uncounted;
        if (count_ > 1) uncounted.emplace();
        for (Index item = next_++; item < count_; item = next_++) {
            try {
                check_job();
                body_(item);
            } catch (...) {
                record_failure(item);
            }
        }
    }

    void rethrow_failure() const {
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    void record_failure(Index item) {
        next_ = count_;
        const std::scoped_lock lock(mutex_);
        if (item > failed_item_) return;
        failed_item_ = item;
        failure_ = std::current_exception();
    }

    Index count_;
    const std::function<void(Index)>& body_;
    const Job* job_ = Job::current();
    std::atomic<Index> next_ = 0;
    std::mutex mutex_;
    Index failed_item_;
    std::exception_ptr failure_;
};

#ifdef EINDB_PLAIN_THREADS

void work_with_helpers(SharedLoop& loop, Index helpers) {
    std::vector<std::jthread> threads;
    threads.reserve(helpers);
    for (Index i = 0; i < helpers; ++i) threads.emplace_back([&loop] { loop.work(); });
    loop.work();
}

#else

/// The caller always works too, so a small request never queues behind a large one.
void work_with_helpers(SharedLoop& loop, Index helpers) {
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                           thread_count());
    // Isolation keeps a thread that waits here from picking up an outer loop's next item.
    tbb::this_task_arena::isolate([&] {
        tbb::task_group group;
        for (Index i = 0; i < helpers; ++i) group.run([&loop] { loop.work(); });
        loop.work();
        group.wait();
    });
}

#endif

Index usable_cores() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace

Index thread_count() {
    static const Index cores = usable_cores();
    return settings().threads != 0 ? static_cast<Index>(settings().threads) : cores;
}

void parallel_for(Index count, const std::function<void(Index)>& body) {
    SharedLoop loop(count, body);
    const Index helpers = std::min(count, thread_count()) - 1;
    if (helpers > 0) {
        work_with_helpers(loop, helpers);
    } else {
        loop.work();
    }
    loop.rethrow_failure();
}

}  // namespace eindb
