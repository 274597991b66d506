#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "storage/catalog/version.h"
#include "storage/values/persistent_map.h"
#include "storage/values/slot.h"

namespace eindb::storage {

enum class TableDetail : std::uint8_t { full, outline };

/// The slots of one state, by block number or by first coordinate, both big-endian.
class SlotTable {
public:
    using Map = PersistentMap<SlotPtr>;
    /// In key order; a null slot removes.
    using Changes = std::vector<Map::Entry>;

    /// The table of a committed version, which the caller keeps from being freed.
    static SlotTable of(const Blobs& blobs, const Version& version);
    /// As `of`, but a patched block may be known only by its newest row, so that the cost does not
    /// follow the number of patches. Such a slot lacks its blob, its weight and its stored bytes.
    static SlotTable outline_of(const Blobs& blobs, const Version& version);
    /// As `of`, bypassing the cache.
    static SlotTable load(const Blobs& blobs, const Version& version);
    /// What `of` or `outline_of` has left in the cache.
    static std::optional<SlotTable> cached(const Blobs& blobs, const Version& version,
                                           TableDetail detail);
    /// One block's slot, as an outline has it, without reading the rest of the table.
    static SlotPtr look_up(const Blobs& blobs, const Version& version, const std::string& key);
    /// Throws `Corruption` unless the slots add up to what `version` says.
    void check_complete(const Version& version) const;
    void remember(const Blobs& blobs, std::uint64_t edition) const;

    SlotTable with(Changes changes) const;

    const Map& slots() const { return slots_; }
    Index slot_count() const { return slot_count_; }
    /// The sum of the slots' sizes: a sparse tensor's entries.
    Index total_size() const { return total_size_; }
    std::uint64_t stored_bytes() const { return stored_bytes_; }
    std::size_t memory_bytes() const;
    /// A number that only copies of this table share.
    std::uint64_t identity() const { return identity_; }

    /// Visits, in order, the keys at which `other` may hold other values.
    void for_each_difference(
        const SlotTable& other,
        const std::function<void(const std::string&, const SlotPtr&, const SlotPtr&)>& visit) const;

private:
    void count(const SlotPtr& slot, int sign);

    Map slots_;
    Index slot_count_ = 0;
    Index total_size_ = 0;
    std::int64_t stored_bytes_ = 0;
    std::uint64_t identity_ = cache::new_space();
};

}  // namespace eindb::storage
