#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "storage/catalog/timeline.h"
#include "storage/values/slot_table.h"

namespace eindb::storage {

/// A table that is read from the catalog slot by slot, until so many have been asked for that
/// reading it whole is cheaper. Safe to call from any thread. Calls throw `Corruption`.
class LazyTable {
public:
    LazyTable(const Blobs& blobs, SlotTable table);
    /// The caller keeps `version` from being freed.
    LazyTable(const Blobs& blobs, VersionPtr version, TableDetail detail);

    SlotPtr find(const std::string& key) const;
    /// Reads the table whole now, on all threads, if that many calls of `find` would come to it.
    void expect_lookups(Index count) const;
    const SlotTable& whole() const;

private:
    const Blobs& blobs_;
    VersionPtr version_;
    TableDetail detail_ = TableDetail::full;
    /// How many more single lookups are worth making, by all who read this version.
    std::shared_ptr<std::atomic<Index>> lookups_left_;

    mutable std::mutex mutex_;
    mutable std::optional<SlotTable> table_;
    mutable std::atomic<bool> is_loaded_ = false;
};

}  // namespace eindb::storage
