#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/catalog/row_store.h"

namespace eindb::storage {

/// The keys that the latest commits wrote, so that finding what changed costs what changed. It is
/// only in memory, and only a shortcut: the catalog can tell the same, by a scan.
class Journal {
public:
    /// Of the commits that were written in one batch.
    class Entry {
    public:
        void add_name(std::string_view name);
        void add_rows(const WriteBatch& rows);

    private:
        friend class Journal;

        std::uint64_t last_commit_ = 0;
        /// For each item, its kind and a text.
        std::string items_;
    };
    using Entries = std::vector<std::shared_ptr<const Entry>>;

    /// What some entries hold, each list in order and without repeats. It borrows from them.
    struct Summary {
        explicit Summary(Entries all);

        Entries entries;
        std::vector<std::string_view> names;
        std::vector<std::string_view> keys;
        /// Those of `keys` that were written as empty slots.
        std::vector<std::string_view> emptied;
    };

    /// Forgets all, and starts after `commit`.
    void reset(std::uint64_t commit);
    void add(std::uint64_t last_commit, Entry entry);
    /// The entries of all later commits; empty unless one of them starts right after `commit`.
    std::optional<Entries> since(std::uint64_t commit) const;

private:
    /// The last commit that has no entry.
    std::uint64_t start_ = 0;
    std::deque<std::shared_ptr<const Entry>> entries_;
    std::size_t bytes_ = 0;
};

}  // namespace eindb::storage
