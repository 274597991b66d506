#include "core/memory/buffer_pool.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <unordered_set>
#include <utility>

#include "core/memory/cache.h"
#include "core/memory/spill.h"

namespace eindb {
namespace {

std::atomic<std::uint64_t> total_spilled = 0;

/// A file would cost more memory than this much saves.
constexpr std::size_t unclaimed_bytes = 4096;

Buffer claim_if_room(std::size_t bytes) {
    if (Reservation::claimed() + bytes > Reservation::capacity() / 8 * 5) return nullptr;
    auto reservation = Reservation::attempt(bytes);
    return reservation ? allocate_buffer(std::move(*reservation)) : nullptr;
}

}  // namespace

std::uint64_t spilled_bytes() { return total_spilled; }

Buffer allocate_if_room(std::size_t bytes) {
    return bytes <= unclaimed_bytes ? allocate_buffer(bytes) : claim_if_room(bytes);
}

class BufferPool::Shared {
public:
    explicit Shared(Residence residence) : may_reside_(residence == Residence::if_room) {}

    /// Null if the bytes should spill.
    Buffer take_memory(std::size_t bytes) {
        if (!may_reside_) return nullptr;
        const bool is_tiny = bytes == 0 || (requested_ += bytes) <= unclaimed_bytes;
        return is_tiny ? allocate_buffer(bytes) : claim_if_room(bytes);
    }

    std::uint64_t take_space(std::size_t bytes) {
        const std::scoped_lock lock(mutex_);
        if (!file_) file_ = create_spill_file();
        // Buffers that are replaced, such as the blocks of a tensor, come in few sizes.
        const auto freed = free_space_.extract(bytes);
        return freed ? freed.mapped() : std::exchange(end_, end_ + bytes);
    }

    void give_back(std::uint64_t offset, std::size_t bytes) {
        const std::scoped_lock lock(mutex_);
        free_space_.emplace(bytes, offset);
    }

    SpillFile& file() const { return *file_; }

private:
    bool may_reside_;
    std::atomic<std::size_t> requested_ = 0;
    std::mutex mutex_;
    std::unique_ptr<SpillFile> file_;
    std::uint64_t end_ = 0;
    std::multimap<std::size_t, std::uint64_t> free_space_;
};

/// A buffer's part of its pool's spill file.
class HeldBuffer::Extent {
public:
    Extent(std::shared_ptr<BufferPool::Shared> pool, std::size_t size)
        : pool_(std::move(pool)), start_(pool_->take_space(size)), size_(size) {}

    ~Extent() {
        for (const std::size_t offset : loaded_) cache::erase({space_, offset});
        pool_->give_back(start_, size_);
    }

    Extent(const Extent&) = delete;
    Extent& operator=(const Extent&) = delete;

    void write(std::size_t offset, std::span<const std::byte> bytes) const {
        pool_->file().write(start_ + offset, bytes);
        total_spilled += bytes.size();
    }

    void read(std::size_t offset, std::span<std::byte> out) const {
        pool_->file().read(start_ + offset, out);
    }

    Buffer load(std::size_t offset, std::size_t count) {
        const cache::Item item = cache::find_or_load({space_, offset}, count, [&] {
            Buffer buffer = allocate_buffer(count);
            read(offset, {buffer.get(), count});
            const std::scoped_lock lock(mutex_);
            loaded_.insert(offset);
            return buffer;
        });
        return std::static_pointer_cast<std::byte>(std::const_pointer_cast<void>(item));
    }

private:
    std::shared_ptr<BufferPool::Shared> pool_;
    std::uint64_t start_;
    std::size_t size_;
    std::uint64_t space_ = cache::new_space();
    std::mutex mutex_;
    std::unordered_set<std::size_t> loaded_;
};

void HeldBuffer::write(std::size_t offset, std::span<const std::byte> bytes) const {
    if (spilled_) return spilled_->write(offset, bytes);
    std::copy(bytes.begin(), bytes.end(), resident_.get() + offset);
}

void HeldBuffer::fill(const std::function<void(std::byte*)>& produce) const {
    const Buffer target = spilled_ ? allocate_buffer(size_) : resident_;
    produce(target.get());
    if (spilled_) spilled_->write(0, {target.get(), size_});
}

void HeldBuffer::read(std::size_t offset, std::span<std::byte> out) const {
    if (spilled_) return spilled_->read(offset, out);
    std::copy_n(resident_.get() + offset, out.size(), out.data());
}

Buffer HeldBuffer::load(std::size_t offset, std::size_t count) const {
    return spilled_ ? spilled_->load(offset, count) : Buffer(resident_, resident_.get() + offset);
}

BufferPool::BufferPool(Residence residence) : shared_(std::make_shared<Shared>(residence)) {}

HeldBuffer BufferPool::allocate(std::size_t bytes) const {
    HeldBuffer buffer;
    buffer.size_ = bytes;
    buffer.resident_ = shared_->take_memory(bytes);
    if (!buffer.resident_) buffer.spilled_ = std::make_shared<HeldBuffer::Extent>(shared_, bytes);
    return buffer;
}

HeldBuffer BufferPool::keep(std::span<const std::byte> bytes) const {
    HeldBuffer buffer = allocate(bytes.size());
    buffer.write(0, bytes);
    return buffer;
}

}  // namespace eindb
