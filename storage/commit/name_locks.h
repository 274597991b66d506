#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <set>
#include <string>

namespace eindb::storage {

/// The names that must not change under a transaction, and those that it changes.
struct LockSet {
    using Names = std::set<std::string, std::less<>>;

    Names read;
    Names listed_prefixes;
    Names written;

    void merge(LockSet other);
    bool clash_with(const LockSet& other) const;
};

/// Locks that every committer honours. Each owner takes all of its locks at once and never waits
/// while holding any, so none can deadlock; and waiters are served in order, so none starves.
class NameLocks {
    struct Entry {
        LockSet lock_set;
        bool granted = false;
        std::condition_variable wake;
    };

public:
    class Owner {
    public:
        explicit Owner(NameLocks& locks) : locks_(locks) {}
        ~Owner();
        Owner(const Owner&) = delete;
        Owner& operator=(const Owner&) = delete;

        /// Adds to what is held. If it has to wait, it lets go of everything meanwhile. Throws
        /// `timeout` if the current job is cancelled.
        void acquire(LockSet lock_set);

    private:
        NameLocks& locks_;
        bool queued_ = false;
        std::list<Entry>::iterator entry_;
    };

private:
    bool may_start(const Entry& entry, bool ahead_of_waiters) const;
    void grant_waiters();

    std::mutex mutex_;
    std::list<Entry> entries_;
};

}  // namespace eindb::storage
