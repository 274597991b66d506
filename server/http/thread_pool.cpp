#include "server/http/thread_pool.h"

#include <chrono>
#include <utility>

namespace eindb::http {
namespace {

constexpr std::chrono::seconds idle_thread_life{10};

}  // namespace

ThreadPool::~ThreadPool() {
    {
        const std::lock_guard lock(mutex_);
        closing_ = true;
    }
    wake_.notify_all();
    for (std::thread& thread : threads_) thread.join();
    reap();
}

void ThreadPool::start(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    if (tasks_.size() >= idle_) {
        std::list<std::thread> fresh(1);
        fresh.front() = std::thread(&ThreadPool::work, this, fresh.begin());
        threads_.splice(threads_.end(), fresh);
        ++idle_;
    }
    tasks_.push_back(std::move(task));
    wake_.notify_one();
}

void ThreadPool::reap() {
    std::list<std::thread> ended;
    {
        const std::lock_guard lock(mutex_);
        ended.swap(ended_);
    }
    for (std::thread& thread : ended) thread.join();
}

void ThreadPool::work(std::list<std::thread>::iterator self) {
    std::unique_lock lock(mutex_);
    while (true) {
        wake_.wait_for(lock, idle_thread_life, [this] { return closing_ || !tasks_.empty(); });
        --idle_;
        if (tasks_.empty()) break;
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        task();
        lock.lock();
        ++idle_;
    }
    if (!closing_) ended_.splice(ended_.end(), threads_, self);
}

}  // namespace eindb::http
