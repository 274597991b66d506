#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "storage/values/slot_table.h"

namespace eindb::storage {

/// Gives the tables of one tensor's versions, oldest first, each at the cost of the rows that it
/// added. It bypasses the cache. The caller keeps the versions from being freed.
class TableReplay {
public:
    explicit TableReplay(const Blobs& blobs) : blobs_(blobs) {}

    /// `version` directly follows that of the last call. Throws `Corruption`.
    const SlotTable& advance_to(const Version& version);

private:
    /// By edition, and then in key order.
    using RowKeys = std::multimap<std::uint64_t, std::string>;

    /// Takes the rows of the earliest edition out of `rows`, and applies them to the table.
    void apply_next_edition(RowKeys& rows, const std::string& generation);
    RowKeys later_rows(const std::string& generation) const;

    const Blobs& blobs_;
    SlotTable table_;
    std::uint64_t generation_ = 0;
    std::uint64_t edition_ = 0;
    /// The generation's rows that are yet to be applied; listed once it has a second edition.
    std::optional<RowKeys> later_rows_;
};

}  // namespace eindb::storage
