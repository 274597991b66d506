#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/memory/cache.h"
#include "storage/base/coding.h"
#include "storage/catalog/row_store.h"
#include "storage/files/segments.h"
#include "storage/values/bytes.h"
#include "storage/values/page_codec.h"

namespace eindb::storage {

/// Immutable bytes on disk: a dense block in a segment, or a sparse page in the catalog.
struct BlobRef {
    /// The numbers are stored on disk and never change.
    enum class Kind : std::uint8_t { none = 0, extent = 1, page = 2 };

    Kind kind = Kind::none;
    /// A page's id, or an extent's segment in the high half and its offset in the low.
    std::uint64_t address = 0;
    std::uint32_t length = 0;
    std::uint64_t checksum = 0;
    /// If the bytes are compressed, their length before that; otherwise 0.
    std::uint32_t original_length = 0;

    bool is_compressed() const { return original_length != 0; }
    std::uint32_t decoded_length() const { return is_compressed() ? original_length : length; }

    explicit operator bool() const { return kind != Kind::none; }
    bool operator==(const BlobRef&) const = default;

    Extent extent() const {
        return {static_cast<std::uint32_t>(address >> 32U), static_cast<std::uint32_t>(address),
                length};
    }
};

class Blobs;

/// Keeps a blob that was written ahead of its commit. Unless a commit adopts it, the blob goes when
/// its lease does.
class Lease {
public:
    Lease(Blobs& blobs, const BlobRef& blob) : blobs_(blobs), blob_(blob) {}
    ~Lease();
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    const BlobRef& blob() const { return blob_; }
    void mark_adopted() { adopted_ = true; }

private:
    Blobs& blobs_;
    BlobRef blob_;
    std::atomic<bool> adopted_ = false;
};

using LeasePtr = std::shared_ptr<Lease>;

/// Writes, reads and caches blobs. Safe to call from any thread.
class Blobs {
public:
    Blobs(RowStore& rows, Segments& segments) : rows_(rows), segments_(segments) {}

    const RowStore& rows() const { return rows_; }

    /// A number above all that the catalog holds, for a tensor, a page, an edition or the like.
    std::uint64_t new_id() { return next_id_++; }
    std::uint64_t next_id() const { return next_id_; }
    void reserve_ids_below(std::uint64_t id);
    /// Hold this from before a commit takes its editions until it is written.
    std::shared_ptr<void> claim_editions();
    /// No edition that is yet to be committed lies below this.
    std::uint64_t edition_floor();

    /// `stored` has that `sum` as its checksum; and an `original_length` if it is compressed.
    LeasePtr write_block(std::span<const std::byte> stored, std::uint64_t sum,
                         std::uint32_t original_length, Lifetime lifetime);
    std::vector<LeasePtr> write_pages(const std::vector<PageBytes>& pages, Compression compression);
    /// A page that is in its stored form already.
    LeasePtr write_page(std::string_view stored, std::uint64_t sum);
    /// Keeps a block that is about to lose its last user.
    LeasePtr keep_block(const BlobRef& block);

    /// These give a blob's bytes decompressed, for which a difference needs its `base`. They check
    /// the checksum first, and throw `Corruption`. The second bypasses the cache.
    Bytes read(const BlobRef& blob, const BlobRef& base = {}) const;
    void read_into(const BlobRef& blob, const BlobRef& base, std::span<std::byte> bytes) const;
    /// The bytes as they are stored, checked likewise.
    void read_stored(const BlobRef& blob, std::span<std::byte> bytes) const;
    void forget(const BlobRef& blob) const { cache::erase(key_of(blob)); }

    cache::Key key_of(const BlobRef& blob) const {
        return {blob.kind == BlobRef::Kind::page ? page_space_ : extent_space_, blob.address};
    }
    /// Where patched blocks are cached by their stamp, and tables by their edition.
    cache::Key derived_key(std::uint64_t id) const { return {derived_space_, id}; }
    /// Where the count of single lookups in a table is cached, by its edition.
    cache::Key lookups_key(std::uint64_t edition) const { return {lookups_space_, edition}; }
    /// Where the outlines of tables are cached, by their edition.
    cache::Key outline_key(std::uint64_t edition) const { return {outline_space_, edition}; }
    /// Drops a patched block or a table from the cache soon, leaving time for readers that are a
    /// commit behind.
    void retire(std::uint64_t id, std::size_t bytes);

    /// Working memory in which an uncommitted write may wait; null if there is too little. All such
    /// writes get only a share of it, since an idle transaction may keep them for minutes.
    std::shared_ptr<void> reserve_memory(std::size_t bytes);

    /// Pages whose lease ended without a commit, as far as this process knows.
    void abandon_pages(const std::vector<BlobRef>& pages);
    std::vector<BlobRef> take_abandoned_pages();

private:
    friend class Lease;

    LeasePtr add_page(WriteBatch& batch, std::string stored, std::uint64_t sum,
                      std::uint32_t original_length);
    void stage_pages(const WriteBatch& batch);
    void decode(const BlobRef& blob, std::span<const std::byte> base,
                std::span<std::byte> bytes) const;

    RowStore& rows_;
    Segments& segments_;
    std::uint64_t extent_space_ = cache::new_space();
    std::uint64_t page_space_ = cache::new_space();
    std::uint64_t derived_space_ = cache::new_space();
    std::uint64_t outline_space_ = cache::new_space();
    std::uint64_t lookups_space_ = cache::new_space();
    std::atomic<std::uint64_t> next_id_ = 1;
    std::atomic<std::size_t> uncommitted_bytes_ = 0;

    std::mutex mutex_;
    std::multiset<std::uint64_t> edition_claims_;
    std::vector<BlobRef> abandoned_pages_;
    std::deque<std::pair<std::uint64_t, std::size_t>> retired_;
    std::size_t retired_bytes_ = 0;
};

/// The `size` bytes cached under `key`, which `fill` makes if need be.
Bytes cached_bytes(cache::Key key, std::size_t size,
                   const std::function<void(std::span<std::byte>)>& fill);

}  // namespace eindb::storage
