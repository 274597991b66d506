#include "storage/commit/name_locks.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/base/job.h"

namespace eindb::storage {
namespace {

bool share_a_name(const LockSet::Names& a, const LockSet::Names& b) {
    if (a.size() > b.size()) return share_a_name(b, a);
    return std::any_of(a.begin(), a.end(), [&](const auto& name) { return b.contains(name); });
}

bool disturbs(const LockSet::Names& written, const LockSet& other) {
    const auto is_written_under = [&](const std::string& prefix) {
        const auto name = written.lower_bound(prefix);
        return name != written.end() && name->starts_with(prefix);
    };
    return share_a_name(written, other.written) || share_a_name(written, other.read) ||
           std::any_of(other.listed_prefixes.begin(), other.listed_prefixes.end(),
                       is_written_under);
}

}  // namespace

void LockSet::merge(LockSet other) {
    read.merge(other.read);
    listed_prefixes.merge(other.listed_prefixes);
    written.merge(other.written);
}

bool LockSet::clash_with(const LockSet& other) const {
    return disturbs(written, other) || disturbs(other.written, *this);
}

NameLocks::Owner::~Owner() {
    if (!queued_) return;
    const std::lock_guard lock(locks_.mutex_);
    locks_.entries_.erase(entry_);
    locks_.grant_waiters();
}

void NameLocks::Owner::acquire(LockSet lock_set) {
    std::unique_lock lock(locks_.mutex_);
    std::list<Entry>& entries = locks_.entries_;
    if (!std::exchange(queued_, true)) entry_ = entries.emplace(entries.end());
    entry_->lock_set.merge(std::move(lock_set));

    // A holder goes ahead of the waiters, or a rerun that needs a new name each time never ends.
    const bool was_holding = entry_->granted;
    entry_->granted = locks_.may_start(*entry_, was_holding);
    if (was_holding && !entry_->granted) {
        entries.splice(entries.end(), entries, entry_);
        locks_.grant_waiters();
    }
    if (entry_->granted) return;

    const Job::Wait wait;
    while (!entry_->granted) {
        entry_->wake.wait_for(lock, std::chrono::milliseconds(50));
        check_job();
    }
}

bool NameLocks::may_start(const Entry& entry, bool ahead_of_waiters) const {
    for (const Entry& other : entries_) {
        if (&other == &entry) {
            ahead_of_waiters = true;
        } else if ((other.granted || !ahead_of_waiters) &&
                   other.lock_set.clash_with(entry.lock_set)) {
            return false;
        }
    }
    return true;
}

void NameLocks::grant_waiters() {
    for (Entry& entry : entries_) {
        if (entry.granted || !may_start(entry, false)) continue;
        entry.granted = true;
        entry.wake.notify_one();
    }
}

}  // namespace eindb::storage
