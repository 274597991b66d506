#include "storage/codec/residuals.h"

#include <algorithm>
#include <array>
#include <utility>

#include "storage/codec/plane.h"

namespace eindb::storage::codec {
namespace {

constexpr std::uint8_t floats_flag = 1;
constexpr std::uint8_t zigzag_flag = 2;
constexpr std::uint8_t factor_flag = 4;

void write_transform(Encoder& out, const Transform& transform) {
    const auto& [mapping, lags, folding] = transform;
    out.number<std::uint8_t>((mapping.floats ? floats_flag : 0) |
                             (folding.zigzag ? zigzag_flag : 0) |
                             (mapping.factor != 1 ? factor_flag : 0));
    out.number(mapping.shift).number(folding.rotation).number<std::uint8_t>(lags.size());
    for (const std::uint32_t lag : lags) out.number(lag);
    if (mapping.factor != 1) out.number(mapping.factor);
}

Transform read_transform(Decoder& in, std::size_t width) {
    Transform transform;
    auto& [mapping, lags, folding] = transform;
    const auto flags = in.number<std::uint8_t>();
    mapping.floats = (flags & floats_flag) != 0;
    folding.zigzag = (flags & zigzag_flag) != 0;
    mapping.shift = in.number<std::uint8_t>();
    folding.rotation = in.number<std::uint8_t>();
    lags.resize(in.number<std::uint8_t>());
    for (std::uint32_t& lag : lags) lag = in.number<std::uint32_t>();
    if ((flags & factor_flag) != 0) mapping.factor = in.number<std::uint64_t>();
    expect(flags < 2 * factor_flag && mapping.shift < 8 * width && folding.rotation < 8 &&
           lags.size() <= max_lags && std::ranges::count(lags, 0) == 0);
    return transform;
}

}  // namespace

void write_residuals(Encoder& out, const Words& words, Bytes base, const Transform& transform,
                     Effort effort) {
    const std::size_t width = words.width;
    const std::size_t count = words.count();
    const WordLoops& loops = word_loops(width);
    const Scratch one(words.bytes.size());
    const Scratch other(words.bytes.size());
    std::byte* residuals = one.data();
    std::byte* spare = other.data();

    loops.map(words.bytes.data(), residuals, count, transform.mapping);
    if (!base.empty()) {
        loops.map(base.data(), spare, count, transform.mapping);
        loops.subtract(residuals, spare, residuals, count);
    }
    for (const std::size_t lag : transform.lags) {
        const std::size_t kept = std::min(lag, count);
        std::memcpy(spare, residuals, kept * width);
        loops.subtract(residuals + kept * width, residuals, spare + kept * width, count - kept);
        std::swap(residuals, spare);
    }
    loops.fold(residuals, residuals, count, transform.folding);

    write_transform(out, transform);
    std::uint64_t first = 0;
    std::memcpy(&first, residuals, width);
    const std::uint64_t varying = loops.varying_bits(residuals, count, first);
    for (std::size_t byte = 0; byte < width; ++byte) {
        const auto differing = static_cast<std::byte>(varying >> (8 * byte));
        if (differing == std::byte{0}) {
            write_constant_plane(out, residuals[byte]);
        } else {
            loops.take_plane(residuals, spare, count, byte);
            write_plane(out, {spare, count}, differing | residuals[byte], effort);
        }
    }
}

void read_residuals(Decoder& in, std::span<std::byte> words, std::size_t width, Bytes base) {
    const Transform transform = read_transform(in, width);
    const std::size_t count = words.size() / width;
    const WordLoops& loops = word_loops(width);
    const Scratch spare(words.size());

    std::array<const std::byte*, sizeof(std::uint64_t)> planes{};
    for (std::size_t byte = 0; byte < width; ++byte) {
        planes[byte] = read_plane(in, spare.bytes().subspan(byte * count, count));
    }
    loops.join_planes(planes.data(), words.data(), count);
    loops.unfold(words.data(), count, transform.folding);
    for (const std::size_t lag : transform.lags) loops.accumulate(words.data(), count, lag);
    if (!base.empty()) {
        loops.map(base.data(), spare.data(), count, transform.mapping);
        loops.add(words.data(), spare.data(), words.data(), count);
    }
    loops.unmap(words.data(), count, transform.mapping);
}

}  // namespace eindb::storage::codec
