#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace eindb::storage {

/// Where a tensor may have rows that no kept version needs.
struct Chore {
    /// The keys of slots, without their editions; unless it is `everywhere`.
    std::set<std::string> slots;
    bool everywhere = false;
    /// The latest commit that has added to it.
    std::uint64_t commit = 0;
    /// If not empty, nothing more can go until one of these commits is let go.
    std::vector<std::uint64_t> waits_for;

    void merge(Chore other) {
        slots.merge(other.slots);
        everywhere = everywhere || other.everywhere || slots.size() > 4096;
        if (everywhere) slots.clear();
        commit = std::max(commit, other.commit);
        waits_for.clear();
    }
};

/// By tensor id.
using Chores = std::map<std::uint64_t, Chore>;

/// What commits leave for the reclaimer. Safe to call from any thread.
class Backlog {
public:
    void add(Chores chores) {
        const std::lock_guard lock(mutex_);
        chores_.merge(chores);
        for (auto& [tensor, chore] : chores) chores_[tensor].merge(std::move(chore));
    }

    Chores take() {
        const std::lock_guard lock(mutex_);
        return std::exchange(chores_, {});
    }

private:
    std::mutex mutex_;
    Chores chores_;
};

}  // namespace eindb::storage
