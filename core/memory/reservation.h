#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

namespace eindb {

struct JobAccount;

/// Uninitialised memory, aligned to 64 bytes. Large buffers are recycled and sit on huge pages.
/// Allocating does not ask the budget, so take a `Reservation` for anything above a few blocks.
using Buffer = std::shared_ptr<std::byte>;
Buffer allocate_buffer(std::size_t bytes);

/// The bytes in all live buffers, the cache's included.
std::size_t buffer_bytes_in_use();

/// A claim on working memory: the half of the budget that all requests share for what they hold.
class Reservation {
public:
    Reservation() = default;
    Reservation(Reservation&& other) noexcept { *this = std::move(other); }
    Reservation& operator=(Reservation&& other) noexcept {
        std::swap(bytes_, other.bytes_);
        std::swap(account_, other.account_);
        return *this;
    }
    ~Reservation();

    /// Empty if that much is not free now; the caller then spills. Never waits.
    static std::optional<Reservation> attempt(std::size_t bytes);

    /// For what cannot spill. If others hold the memory, the current job waits its turn. It throws
    /// `too_large`, naming `purpose`, if all that the job requires could never fit, and `busy` if
    /// there is no job or nobody who holds the memory is making progress.
    ///
    /// Jobs that wait may hold claims themselves, so one running job at a time may overdraw, or all
    /// could wait for ever. Claims stay within about twice the capacity.
    static Reservation require(std::size_t bytes, std::string_view purpose);

    /// Makes an empty or a required claim `bytes` large, keeping what it has while it waits.
    void resize(std::size_t bytes, std::string_view purpose);

    /// All the working memory there is, and how much of it is claimed.
    static std::size_t capacity();
    static std::size_t claimed();

    std::size_t bytes() const { return bytes_; }

private:
    explicit Reservation(std::size_t bytes) : bytes_(bytes) {}

    std::size_t bytes_ = 0;
    /// Where it counts, if it was required.
    std::shared_ptr<JobAccount> account_;
};

/// A buffer that keeps `reservation` for as long as it lives.
Buffer allocate_buffer(Reservation reservation);

}  // namespace eindb
