#include "core/memory/reservation.h"

#include <atomic>

#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/memory/arena.h"
#include "core/memory/cache.h"

namespace eindb {
namespace {

std::atomic<std::size_t> live_buffer_bytes = 0;
std::atomic<std::size_t> claimed_bytes = 0;

struct BufferDeleter {
    std::size_t bytes;
    Reservation reservation;

    void operator()(std::byte* memory) {
        arena::release(memory, bytes);
        live_buffer_bytes -= bytes;
        reservation = {};
    }
};

Buffer make_buffer(std::size_t bytes, Reservation reservation) {
    std::byte* memory = arena::allocate(bytes);
    live_buffer_bytes += bytes;
    return {memory, BufferDeleter{bytes, std::move(reservation)}};
}

std::size_t mebibytes(std::size_t bytes) { return (bytes >> 20U) + (bytes % (1U << 20U) != 0); }

}  // namespace

Buffer allocate_buffer(std::size_t bytes) { return make_buffer(bytes, {}); }

Buffer allocate_buffer(Reservation reservation) {
    const std::size_t bytes = reservation.bytes();
    return make_buffer(bytes, std::move(reservation));
}

std::size_t buffer_bytes_in_use() { return live_buffer_bytes; }

Reservation::~Reservation() {
    if (bytes_ != 0) claimed_bytes -= bytes_;
}

std::optional<Reservation> Reservation::attempt(std::size_t bytes) {
    if (bytes > capacity()) return std::nullopt;
    std::size_t before = claimed_bytes;
    do {
        if (before > capacity() - bytes) return std::nullopt;
    } while (!claimed_bytes.compare_exchange_weak(before, before + bytes));
    cache::trim();
    return Reservation(bytes);
}

Reservation Reservation::require(std::size_t bytes, std::string_view purpose) {
    if (auto reservation = attempt(bytes)) return std::move(*reservation);
    if (bytes > capacity()) {
        fail(ErrorCode::too_large,
             "{} needs {} MiB in memory at once, but there is room for {} MiB (half of --memory)",
             purpose, mebibytes(bytes), mebibytes(capacity()));
    }
    fail(ErrorCode::busy, "{} needs {} MiB in memory at once, and other work holds it now", purpose,
         mebibytes(bytes));
}

std::size_t Reservation::capacity() { return settings().memory_bytes / 2; }
std::size_t Reservation::claimed() { return claimed_bytes; }

}  // namespace eindb
