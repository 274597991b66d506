#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/shape.h"
#include "storage/catalog/version.h"
#include "storage/values/blobs.h"
#include "storage/values/persistent_map.h"

namespace eindb::storage {

struct Slot;
using SlotPtr = std::shared_ptr<const Slot>;

/// One dense block or one sparse page of a tensor's state. A block of zeros has none.
struct Slot {
    /// The bytes are in `memory` or in `blob`; without either, a block starts as zeros.
    Bytes memory;
    BlobRef blob;
    LeasePtr lease;
    std::shared_ptr<void> reservation;

    /// A block's length in bytes, or the number of entries in a page.
    std::uint32_t size = 0;
    std::uint32_t stored_bytes = 0;

    /// A page's last coordinate, as a key.
    std::string last_key;

    /// If committed patches lie over `blob`: the key of the newest, and an id to cache it by.
    std::string patch_row;
    std::uint64_t stamp = 0;
    /// If there are runs that are not committed yet, the block is those over `under`. They are in
    /// `pending`, or else, for want of memory, in a blob that no commit adopts.
    std::string pending;
    LeasePtr spilled_pending;
    SlotPtr under;
    /// What all those patches cost a reader, in bytes.
    std::uint32_t patch_weight = 0;

    bool has_pending() const { return !pending.empty() || spilled_pending; }
    /// Whether the bytes are just those of `blob`.
    bool is_plain() const { return blob && patch_row.empty(); }

    static SlotPtr over(LeasePtr lease, std::uint32_t size, std::string last_key);
};

/// Whether both are sure to hold the same values, judging by where they are. Either may be null.
bool same_place(const SlotPtr& a, const SlotPtr& b);

/// A slot's row in the catalog.
struct SlotRow {
    /// The numbers are stored on disk and never change.
    enum class Kind : std::uint8_t { empty = 0, base = 1, patch = 2 };

    /// The weight of a patch, beside its bytes.
    static constexpr std::uint32_t patch_overhead = 128;

    Kind kind = Kind::empty;
    BlobRef blob;
    std::uint32_t size = 0;
    std::uint64_t stamp = 0;
    /// A block's runs, or a page's last key.
    std::string_view tail;

    std::string encode() const;
    /// The result borrows `bytes`.
    static SlotRow decode(std::string_view bytes);

    /// The slot that this row makes, under `key`, of the one `below` it.
    SlotPtr applied_to(const SlotPtr& below, const std::string& key) const;
};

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
    /// Throws `Corruption` unless the slots add up to what `version` says.
    void check_complete(const Version& version) const;
    void remember(const Blobs& blobs, std::uint64_t edition) const;

    SlotTable with(Changes changes) const;

    const Map& slots() const { return slots_; }
    /// The sum of the slots' sizes: a sparse tensor's entries.
    Index total_size() const { return total_size_; }
    std::uint64_t stored_bytes() const { return stored_bytes_; }
    std::size_t memory_bytes() const;
    /// A cache space that only copies of this table have.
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
