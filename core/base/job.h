#pragma once

#include <atomic>
#include <cstdint>

namespace eindb {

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

    /// Null outside any scope.
    static const Job* current();

    /// Both are callable from any thread. The limit counts from now; 0 removes it.
    void cancel() { cancelled_ = true; }
    void limit_to(double seconds);

    /// Throws `timeout` if the job was cancelled or its time is up.
    void check() const;

private:
    std::atomic<bool> cancelled_ = false;
    std::atomic<std::int64_t> deadline_ns_ = 0;
};

/// Checks the current job, if any. Long loops call this every millisecond or so; it costs a few
/// nanoseconds, and `parallel_for` calls it before each item.
void check_job();

}  // namespace eindb
