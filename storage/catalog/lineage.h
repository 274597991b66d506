#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "storage/catalog/lookup.h"

namespace eindb::storage {

/// The consecutive commits that one run of a server made.
struct Term {
    std::uint64_t first_commit = 0;
    /// Random, and never 0.
    std::uint64_t id = 0;

    void put(WriteBatch& rows) const;
};

/// Which run of which server made each commit. Two folders have the same history up to a commit
/// if it has the same term in both. Safe to call from any thread.
class Lineage {
public:
    Lineage();

    void load(const RowStore& rows, const Counters& last);

    /// The id of the first term, which names the database; 0 while that is empty.
    std::uint64_t database() const;
    /// The id of the term of `commit`; 0 if it lies before them all.
    std::uint64_t term_of(std::uint64_t commit) const;
    /// The term of `commit`, and all later ones.
    std::vector<Term> terms_from(std::uint64_t commit) const;

    /// If this run has made no commit yet, adds the rows that start its term, and returns true.
    /// Call `note_own_term` once they have landed.
    bool start_own_term(WriteBatch& rows, std::uint64_t commit) const;
    void note_own_term(std::uint64_t commit);

private:
    std::vector<Term>::const_iterator first_after(std::uint64_t commit) const;

    const std::uint64_t own_id_;
    mutable std::mutex mutex_;
    std::vector<Term> terms_;
};

}  // namespace eindb::storage
