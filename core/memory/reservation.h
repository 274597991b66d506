#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

namespace eindb {

/// Uninitialised memory, aligned to 64 bytes and counted by the accountant. Large buffers are
/// recycled and sit on huge pages. Allocation never waits and does not ask
/// the budget, so take a `Reservation` first for anything above a few blocks.
using Buffer = std::shared_ptr<std::byte>;
Buffer allocate_buffer(std::size_t bytes);

/// The bytes in all live buffers, the cache's included.
std::size_t buffer_bytes_in_use();

/// A claim on working memory: the half of the budget that all requests share for what they hold.
class Reservation {
public:
    Reservation() = default;
    Reservation(Reservation&& other) noexcept : bytes_(std::exchange(other.bytes_, 0)) {}
    Reservation& operator=(Reservation&& other) noexcept {
        std::swap(bytes_, other.bytes_);
        return *this;
    }
    ~Reservation();

    /// Empty if that much is not free now; the caller then spills. Never waits.
    static std::optional<Reservation> attempt(std::size_t bytes);

    /// For what cannot spill. Throws `too_large`, naming `purpose`, if it could never fit, and
    /// `busy` if other requests hold the memory.
    static Reservation require(std::size_t bytes, std::string_view purpose);

    /// All the working memory there is, and how much of it is claimed.
    static std::size_t capacity();
    static std::size_t claimed();

    std::size_t bytes() const { return bytes_; }

private:
    explicit Reservation(std::size_t bytes) : bytes_(bytes) {}

    std::size_t bytes_ = 0;
};

/// A buffer that keeps `reservation` for as long as it lives.
Buffer allocate_buffer(Reservation reservation);

}  // namespace eindb
