#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "storage/base/options.h"
#include "storage/catalog/timeline.h"

namespace eindb::storage {

/// How far each follower has said that it is. Safe to call from any thread.
class Followers {
public:
    struct Report {
        std::string name;
        /// What it has on disk.
        std::uint64_t commit = 0;
        Clock::time_point heard = Clock::now();
    };

    explicit Followers(const Options& options) : options_(options) {}

    void note(Report report);
    /// Those that were heard from lately, in name order.
    std::vector<Report> reports() const;

    /// Returns once `Options::sync_followers` of them have `commit`. Throws `commit_unknown` if
    /// that takes too long.
    void await(std::uint64_t commit);

private:
    std::size_t count_with(std::uint64_t commit) const;

    const Options& options_;
    mutable std::mutex mutex_;
    std::condition_variable advanced_;
    std::map<std::string, Report> reports_;
};

}  // namespace eindb::storage
