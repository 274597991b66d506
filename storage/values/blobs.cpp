#include "storage/values/blobs.h"

#include <algorithm>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/memory/reservation.h"
#include "storage/catalog/keys.h"

namespace eindb::storage {

Lease::~Lease() {
    if (!adopted_) blobs_.forget(blob_);
    if (blob_.kind == BlobRef::Kind::extent) {
        blobs_.segments_.unstage(blob_.extent());
    } else if (!adopted_) {
        blobs_.abandon_pages({blob_});
    }
}

void Blobs::reserve_ids_below(std::uint64_t id) {
    std::uint64_t next = next_id_;
    while (next < id && !next_id_.compare_exchange_weak(next, id)) {
    }
}

std::shared_ptr<void> Blobs::claim_editions() {
    std::unique_lock lock(mutex_);
    const auto claim = edition_claims_.insert(next_id_);
    lock.unlock();
    return {this, [this, claim](void*) {
                const std::lock_guard releasing(mutex_);
                edition_claims_.erase(claim);
            }};
}

std::uint64_t Blobs::edition_floor() {
    const std::lock_guard lock(mutex_);
    return edition_claims_.empty() ? next_id() : *edition_claims_.begin();
}

LeasePtr Blobs::write_block(std::span<const std::byte> stored, std::uint64_t sum,
                            std::uint32_t original_length, Lifetime lifetime) {
    rows_.require_space(stored.size());
    const Extent extent = segments_.append(stored, lifetime);
    const std::uint64_t address = std::uint64_t{extent.segment} << 32U | extent.offset;
    return std::make_shared<Lease>(
        *this, BlobRef{BlobRef::Kind::extent, address, extent.length, sum, original_length});
}

std::vector<LeasePtr> Blobs::write_pages(const std::vector<PageBytes>& pages,
                                         Compression compression) {
    std::vector<LeasePtr> leases;
    if (pages.empty()) return leases;
    std::vector<std::optional<std::string>> compressed(pages.size());
    parallel_for(std::ssize(pages),
                 [&](Index i) { compressed[i] = compress_page(pages[i], compression); });

    WriteBatch batch;
    for (std::size_t i = 0; i < pages.size(); ++i) {
        const Bytes& page = pages[i].bytes;
        const auto original_length = static_cast<std::uint32_t>(compressed[i] ? page.size : 0);
        std::string stored =
            compressed[i] ? std::move(*compressed[i]) : std::string(text_of(page.span()));
        const std::uint64_t sum = checksum(bytes_of(stored));
        leases.push_back(add_page(batch, std::move(stored), sum, original_length));
    }
    stage_pages(batch);
    return leases;
}

LeasePtr Blobs::write_page(std::string_view stored, std::uint64_t sum) {
    WriteBatch batch;
    LeasePtr lease = add_page(batch, std::string(stored), sum, 0);
    stage_pages(batch);
    return lease;
}

LeasePtr Blobs::add_page(WriteBatch& batch, std::string stored, std::uint64_t sum,
                         std::uint32_t original_length) {
    const BlobRef blob{BlobRef::Kind::page, new_id(), static_cast<std::uint32_t>(stored.size()),
                       sum, original_length};
    batch.put(keys::page(blob.address), std::move(stored));
    batch.put(keys::staged_page(blob.address), Encoder().number(blob.length).take());
    return std::make_shared<Lease>(*this, blob);
}

void Blobs::stage_pages(const WriteBatch& batch) {
    // Once in the log, and once more in a table.
    rows_.require_space(2 * batch.bytes());
    rows_.write(batch, RowStore::Durability::with_next_sync);
}

LeasePtr Blobs::keep_block(const BlobRef& block) {
    segments_.stage(block.extent());
    return std::make_shared<Lease>(*this, block);
}

Bytes Blobs::read(const BlobRef& blob, const BlobRef& base) const {
    return cached_bytes(key_of(blob), blob.decoded_length(), [&](std::span<std::byte> bytes) {
        decode(blob, (base ? read(base) : Bytes()).span(), bytes);
    });
}

void Blobs::read_into(const BlobRef& blob, const BlobRef& base, std::span<std::byte> bytes) const {
    if (!base) return decode(blob, {}, bytes);
    const Buffer buffer = allocate_buffer(base.decoded_length());
    const std::span<std::byte> base_bytes(buffer.get(), base.decoded_length());
    decode(base, {}, base_bytes);
    decode(blob, base_bytes, bytes);
}

void Blobs::decode(const BlobRef& blob, std::span<const std::byte> base,
                   std::span<std::byte> bytes) const {
    if (!blob.is_compressed()) return read_stored(blob, bytes);
    // One size for all, so that the buffer is recycled.
    const Buffer buffer = allocate_buffer(std::max<std::size_t>(blob.length, bytes.size()));
    const std::span<std::byte> stored(buffer.get(), blob.length);
    read_stored(blob, stored);
    const bool is_page = blob.kind == BlobRef::Kind::page;
    if (is_page ? decompress_page(stored, bytes) : decompress(stored, bytes, base)) return;
    throw Corruption(fmt::format("a {} cannot be decompressed", is_page ? "page" : "block"));
}

void Blobs::read_stored(const BlobRef& blob, std::span<std::byte> bytes) const {
    if (blob.kind == BlobRef::Kind::extent) {
        segments_.read(blob.extent(), bytes);
        if (checksum(bytes) == blob.checksum) return;
        throw Corruption(fmt::format("a block in {} does not match its checksum",
                                     segments_.file_name(blob.extent().segment)));
    }
    const std::optional<std::string> page = rows_.get(keys::page(blob.address));
    if (!page || page->size() != bytes.size() || checksum(bytes_of(*page)) != blob.checksum) {
        throw Corruption(
            fmt::format("page {} is missing or does not match its checksum", blob.address));
    }
    std::memcpy(bytes.data(), page->data(), bytes.size());
}

void Blobs::retire(std::uint64_t id, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    retired_.emplace_back(id, bytes);
    retired_bytes_ += bytes;
    while (retired_.size() > 64 || retired_bytes_ > settings().memory_bytes / 64) {
        cache::erase(derived_key(retired_.front().first));
        retired_bytes_ -= retired_.front().second;
        retired_.pop_front();
    }
}

std::shared_ptr<void> Blobs::reserve_memory(std::size_t bytes) {
    if (uncommitted_bytes_ + bytes > Reservation::capacity() / 8) return nullptr;
    std::optional<Reservation> reservation = Reservation::attempt(bytes);
    if (!reservation) return nullptr;
    uncommitted_bytes_ += bytes;
    return {this, [this, held = std::make_shared<Reservation>(std::move(*reservation))](void*) {
                uncommitted_bytes_ -= held->bytes();
            }};
}

void Blobs::abandon_pages(const std::vector<BlobRef>& pages) {
    const std::lock_guard lock(mutex_);
    abandoned_pages_.insert(abandoned_pages_.end(), pages.begin(), pages.end());
}

std::vector<BlobRef> Blobs::take_abandoned_pages() {
    const std::lock_guard lock(mutex_);
    return std::exchange(abandoned_pages_, {});
}

Bytes cached_bytes(cache::Key key, std::size_t size,
                   const std::function<void(std::span<std::byte>)>& fill) {
    cache::Item item = cache::find_or_load(key, size, [&] {
        Buffer buffer = allocate_buffer(size);
        fill({buffer.get(), size});
        return buffer;
    });
    return {std::static_pointer_cast<const std::byte>(std::move(item)), size};
}

}  // namespace eindb::storage
