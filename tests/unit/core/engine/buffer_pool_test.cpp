#include "core/memory/buffer_pool.h"

#include <algorithm>
#include <vector>

#include "tests/unit/core/engine/fixture.h"

namespace eindb::test {
namespace {

constexpr std::size_t piece = 8192;

std::vector<std::byte> pattern(int seed) {
    std::vector<std::byte> bytes(piece);
    for (std::size_t i = 0; i < piece; ++i) bytes[i] = static_cast<std::byte>(i * 7 + seed);
    return bytes;
}

bool holds_pattern(const HeldBuffer& buffer, int seed) {
    std::vector<std::byte> copy(piece);
    buffer.read(0, copy);
    return copy == pattern(seed) &&
           std::equal(copy.begin(), copy.end(), buffer.load(0, piece).get());
}

}  // namespace

TEST_CASE("buffers stay in memory while there is room, and spill past it") {
    const SmallEngine engine(32 * piece);
    {
        const BufferPool pool;
        std::vector<HeldBuffer> buffers(40);
        for (int i = 0; i < 40; ++i) buffers[i] = pool.keep(pattern(i));
        CHECK(buffers.front().resident());
        CHECK_FALSE(buffers.back().resident());
        CHECK(Reservation::claimed() <= Reservation::capacity());
        for (int i = 0; i < 40; ++i) CHECK(holds_pattern(buffers[i], i));
    }
    CHECK(Reservation::claimed() == 0);
}

TEST_CASE("space that is used again does not show the bytes that were cached for it") {
    const BufferPool pool(BufferPool::Residence::never);
    for (int i = 0; i < 3; ++i) {
        const HeldBuffer buffer = pool.keep(pattern(i));
        CHECK_FALSE(buffer.resident());
        CHECK(holds_pattern(buffer, i));
    }
}

}  // namespace eindb::test
