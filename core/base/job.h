#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

namespace eindb {

/// What others need to know of a job. Its claims on memory keep this, and may outlive it.
struct JobAccount {
    /// The working memory that it has claimed for what cannot spill.
    std::atomic<std::size_t> required_bytes = 0;
    /// How many `Job::Wait`s it is in.
    std::atomic<int> waits = 0;
    /// Its present pass over the data: how much is done, or a negative number if that is not known;
    /// the pass's number; and when it began. See progress.h.
    std::atomic<double> progress = -1;
    std::atomic<std::int64_t> pass = 0;
    std::atomic<std::int64_t> pass_began_ns = 0;
};

/// The work of one request, which can be cancelled or run out of time.
class Job {
public:
    /// Makes a job current on this thread while the scope lasts. `parallel_for` passes it on.
    class Scope {
    public:
        explicit Scope(const Job* job);
        ~Scope();
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

    private:
        const Job* previous_;
    };

    /// Marks the current job, if any, as waiting for something that others hold. Its clock stands
    /// still meanwhile, though it can still be cancelled.
    class Wait {
    public:
        Wait();
        ~Wait();
        Wait(const Wait&) = delete;
        Wait& operator=(const Wait&) = delete;

    private:
        const Job* job_;
    };

    /// Null outside any scope.
    static const Job* current();

    /// These are callable from any thread. `cancel` is for good, when nobody is left to take the
    /// result. An interruption ends only the present request, whose client is told.
    void cancel() { cancelled_ = true; }
    bool is_cancelled() const { return cancelled_; }
    void set_interrupted(bool is_interrupted) { interrupted_ = is_interrupted; }
    /// The limit counts from now; 0 removes it.
    void limit_to(double seconds);

    /// `observer` is told when the job's first `Wait` starts and when its last one ends, on the
    /// waiting thread. It must neither block nor throw.
    void observe_waits(std::function<void(bool is_waiting)> observer);

    /// Throws `timeout` if the job was cancelled or its time is up, and `cancelled` if it was
    /// interrupted.
    void check() const;

    const std::shared_ptr<JobAccount>& account() const { return account_; }

private:
    std::shared_ptr<JobAccount> account_ = std::make_shared<JobAccount>();
    std::atomic<bool> cancelled_ = false;
    std::atomic<bool> interrupted_ = false;
    mutable std::atomic<std::int64_t> deadline_ns_ = 0;

    mutable std::mutex wait_mutex_;
    mutable std::int64_t waiting_since_ns_ = 0;
    std::function<void(bool)> wait_observer_;
};

/// Checks the current job, if any. Long loops call this every millisecond or so; it costs a few
/// nanoseconds, and `parallel_for` calls it before each item.
void check_job();

}  // namespace eindb
