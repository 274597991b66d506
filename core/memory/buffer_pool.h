#pragma once

// The buffer manager: it says whether bytes may stay in memory, and keeps those that spill.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "core/memory/reservation.h"

namespace eindb {

/// Working memory for what has another way to get by; null if it should take that. It leaves room
/// for work that has none.
Buffer allocate_if_room(std::size_t bytes);

/// All the bytes that have been written to spill files.
std::uint64_t spilled_bytes();

/// A fixed number of bytes that a request keeps, in working memory or else in a spill file. Copies
/// share the bytes. Any threads may write disjoint ranges, and then any may read what was written.
class HeldBuffer {
public:
    std::size_t size() const { return size_; }

    /// The bytes if they are in memory, otherwise null.
    const Buffer& resident() const { return resident_; }

    /// Both may throw `disk_full` or `too_large`. `fill` has `produce` write all the bytes.
    void write(std::size_t offset, std::span<const std::byte> bytes) const;
    void fill(const std::function<void(std::byte*)>& produce) const;

    /// Copies bytes that are needed only once.
    void read(std::size_t offset, std::span<std::byte> out) const;

    /// Lends bytes, through the cache if they are spilled. One offset always has one `count`.
    Buffer load(std::size_t offset, std::size_t count) const;

private:
    friend class BufferPool;
    class Extent;

    std::size_t size_ = 0;
    Buffer resident_;
    std::shared_ptr<Extent> spilled_;
};

/// Hands out the buffers of one piece of work, and decides which of them spill. Those share a file,
/// whose space is used again as they are dropped, and freed with the last. Callable from any
/// thread; copies are the same pool, and its buffers may outlive it.
class BufferPool {
public:
    /// `never` is for an owner that has had its share of memory, or may keep the bytes very long.
    enum class Residence : std::uint8_t { if_room, never };

    explicit BufferPool(Residence residence = Residence::if_room);

    HeldBuffer allocate(std::size_t bytes) const;
    HeldBuffer keep(std::span<const std::byte> bytes) const;

private:
    friend class HeldBuffer;
    class Shared;

    std::shared_ptr<Shared> shared_;
};

}  // namespace eindb
