#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace eindb::storage {

/// Where a tensor may have rows that no kept version needs.
struct SweepTask {
    /// The keys of slots, without their editions; unless it is `everywhere`.
    std::set<std::string> slots;
    bool everywhere = false;
    /// The latest commit that has added to it.
    std::uint64_t commit = 0;
    /// If not empty, nothing more can go until one of these commits is let go.
    std::vector<std::uint64_t> waits_for;

    void merge(SweepTask other) {
        slots.merge(other.slots);
        everywhere = everywhere || other.everywhere || slots.size() > 4096;
        if (everywhere) slots.clear();
        commit = std::max(commit, other.commit);
        waits_for.clear();
    }
};

/// By tensor id.
using SweepTasks = std::map<std::uint64_t, SweepTask>;

/// What commits leave for the reclaimer. Safe to call from any thread.
class SweepQueue {
public:
    void add(SweepTasks tasks) {
        const std::lock_guard lock(mutex_);
        tasks_.merge(tasks);
        for (auto& [tensor, task] : tasks) tasks_[tensor].merge(std::move(task));
    }

    /// Nothing while sweeping is paused.
    SweepTasks take() {
        const std::scoped_lock lock(rules_mutex_, mutex_);
        return is_paused_ ? SweepTasks() : std::exchange(tasks_, {});
    }

    /// A replica changes what is pruned, held and pinned in several steps. It takes them under
    /// this lock, and the sweeper reads those three under it.
    std::unique_lock<std::mutex> lock_rules() { return std::unique_lock(rules_mutex_); }
    /// A replica sweeps only while it knows what its leader's readers have pinned.
    void set_paused(bool is_paused) { is_paused_ = is_paused; }
    bool is_paused() const { return is_paused_; }

private:
    std::mutex rules_mutex_;
    std::atomic<bool> is_paused_ = false;
    std::mutex mutex_;
    SweepTasks tasks_;
};

}  // namespace eindb::storage
