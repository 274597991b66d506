#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "storage/values/blobs.h"

namespace eindb::storage {

struct Slot;
using SlotPtr = std::shared_ptr<const Slot>;

/// What a row says of a block's blob, beside where it is.
struct BlobNotes {
    /// If the blob is a difference: the blob that it differs from, which is not one itself.
    BlobRef base{};
    /// If the blob is compressed: the checksum of its values.
    std::uint64_t values_checksum = 0;
    /// As `encode_statistics` gives them; empty if they are not known.
    std::string statistics{};

    /// The same, once runs lie over the blob.
    BlobNotes patched() const { return {base, values_checksum}; }
};

/// One dense block or one sparse page of a tensor's state. A block of zeros has none.
struct Slot {
    /// The bytes are in `memory` or in `blob`; without either, a block starts as zeros.
    Bytes memory;
    BlobRef blob;
    BlobNotes notes;
    LeasePtr lease;
    /// Keeps the memory that it waits in, or the older version whose blob it uses.
    std::shared_ptr<const void> hold;
    /// While the bytes are in memory: the slot that they replace, whose blob may be of use.
    SlotPtr replaced;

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

    static SlotPtr over(LeasePtr lease, std::uint32_t size, std::string last_key,
                        BlobNotes notes = {});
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
    BlobNotes notes;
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

}  // namespace eindb::storage
