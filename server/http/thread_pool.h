#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace eindb::http {

/// Starts every task at once, on an idle thread or else a new one, since a task may block for as
/// long as its client likes. Threads that stay idle end.
class ThreadPool {
public:
    ThreadPool() = default;
    /// Waits for the tasks under way.
    ~ThreadPool();
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;

    /// Throws `std::system_error`, and drops the task, if the system has no thread to give.
    void start(std::function<void()> task);

    /// Frees the threads that have ended.
    void reap();

private:
    void work(std::list<std::thread>::iterator self);

    std::mutex mutex_;
    std::condition_variable wake_;
    std::deque<std::function<void()>> tasks_;
    std::list<std::thread> threads_;
    std::list<std::thread> ended_;
    std::size_t idle_ = 0;
    bool closing_ = false;
};

}  // namespace eindb::http
