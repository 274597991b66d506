#pragma once

// How far the current job has got with its present *pass*, which is its outermost counted loop. A
// counted loop inside one of that loop's steps divides the step, and so on down. So the number is
// counted and never estimated, and where no loop is counted, there is none.

#include <functional>
#include <optional>

#include "core/base/job.h"
#include "core/base/shape.h"

namespace eindb {

struct Progress {
    /// Counted from 1, among the passes that took a noticeable time.
    Index pass = 1;
    double share_done = 0;
};

/// Empty between passes. Callable from any thread.
std::optional<Progress> progress_of(const JobAccount& account);
/// Before a job starts on another request.
void reset_progress(JobAccount& account);

/// A loop of `total` steps that each cost about the same.
class CountedLoop {
public:
    explicit CountedLoop(Index total) : CountedLoop(total, 0, total) {}
    /// The steps from `first` to `end` of a loop that goes on from one call to the next.
    CountedLoop(Index total, Index first, Index end);
    ~CountedLoop();
    CountedLoop(const CountedLoop&) = delete;
    CountedLoop& operator=(const CountedLoop&) = delete;

    /// Some steps, which this thread takes while the object lives.
    class Step {
    public:
        explicit Step(const CountedLoop& loop, Index count = 1);
        /// Work that is an unknown part of a whole, so that the loops in it count for nothing.
        Step();
        ~Step();
        Step(const Step&) = delete;
        Step& operator=(const Step&) = delete;

    private:
        friend CountedLoop;

        /// Null for the only step of a loop, which leaves the counting to the loops in it.
        JobAccount* account_ = nullptr;
        /// What it has yet to add to the progress.
        double share_ = 0;
        Step* outer_;
    };

private:
    JobAccount* account_ = nullptr;
    double share_of_step_ = 0;
    bool ends_pass_ = false;
};

/// `parallel_for` as a counted loop.
void counted_parallel_for(Index count, const std::function<void(Index)>& body);

}  // namespace eindb
