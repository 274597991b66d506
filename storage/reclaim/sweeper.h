#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "storage/commit/store.h"

namespace eindb::storage {

/// Erases the rows that no kept version needs. It works beside commits, since it never looks past
/// the commit that was the latest as it began on a tensor, and what is dead as of that one stays
/// dead. Its edits land in an order that is safe to stop at any point.
class Sweeper {
public:
    explicit Sweeper(Store& store) : store_(store) {}

    /// Whether sweeping could free more than it did the last time.
    bool is_due(std::uint64_t tensor, const SweepTask& task) const;
    /// Returns the held commits that stood in the way.
    std::vector<std::uint64_t> sweep(std::uint64_t tensor, const SweepTask& task);
    void flush();

private:
    struct KeptEditions {
        /// By generation, newest first.
        std::map<std::uint64_t, std::vector<std::uint64_t>> editions;
        /// Later editions belong to commits that are not ours to judge.
        std::uint64_t newest_edition = UINT64_MAX;
        std::vector<std::uint64_t> held_by;
    };

    KeptEditions sweep_versions(std::uint64_t tensor);
    void sweep_slots(const std::string& prefix, const KeptEditions& kept);
    void erase(std::string key, std::size_t value_bytes);

    Store& store_;
    CatalogEdit edit_;
    std::uint64_t erased_bytes_ = 0;
};

}  // namespace eindb::storage
