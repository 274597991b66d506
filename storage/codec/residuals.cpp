#include "storage/codec/residuals.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "storage/codec/holes.h"
#include "storage/codec/plane.h"

namespace eindb::storage::codec {
namespace {

constexpr std::uint8_t floats_flag = 1;
constexpr std::uint8_t zigzag_flag = 2;
constexpr std::uint8_t factor_flag = 4;
constexpr std::uint8_t hole_flag = 8;

void write_transform(Encoder& out, const Transform& transform) {
    const auto& [hole, mapping, lags, folding] = transform;
    out.number<std::uint8_t>((mapping.floats ? floats_flag : 0) |
                             (folding.zigzag ? zigzag_flag : 0) |
                             (mapping.factor != 1 ? factor_flag : 0) | (hole ? hole_flag : 0));
    out.number(mapping.shift).number(folding.rotation).number<std::uint8_t>(lags.size());
    for (const std::uint32_t lag : lags) out.number(lag);
    if (mapping.factor != 1) out.number(mapping.factor);
    if (hole) out.number(*hole);
}

Transform read_transform(Decoder& in, std::size_t width) {
    Transform transform;
    auto& [hole, mapping, lags, folding] = transform;
    const auto flags = in.number<std::uint8_t>();
    mapping.floats = (flags & floats_flag) != 0;
    folding.zigzag = (flags & zigzag_flag) != 0;
    mapping.shift = in.number<std::uint8_t>();
    folding.rotation = in.number<std::uint8_t>();
    lags.resize(in.number<std::uint8_t>());
    for (std::uint32_t& lag : lags) lag = in.number<std::uint32_t>();
    if ((flags & factor_flag) != 0) mapping.factor = in.number<std::uint64_t>();
    if ((flags & hole_flag) != 0) hole = in.number<std::uint64_t>();
    expect(flags < 2 * hole_flag && mapping.shift < 8 * width && folding.rotation < 8 &&
           lags.size() <= max_lags && std::ranges::count(lags, 0) == 0 && (!hole || width > 1));
    return transform;
}

void write_planes(Encoder& out, Bytes words, std::size_t width, std::byte* spare, Effort effort) {
    const WordLoops& loops = word_loops(width);
    const std::size_t count = words.size() / width;
    std::uint64_t first = 0;
    std::memcpy(&first, words.data(), width);
    const std::uint64_t varying = loops.varying_bits(words.data(), count, first);
    for (std::size_t byte = 0; byte < width; ++byte) {
        const auto differing = static_cast<std::byte>(varying >> (8 * byte));
        if (differing == std::byte{0}) {
            write_constant_plane(out, words[byte]);
            continue;
        }
        if (width > 1) loops.take_plane(words.data(), spare, count, byte);
        write_plane(out, width > 1 ? Bytes(spare, count) : words, differing | words[byte], effort);
    }
}

void read_planes(Decoder& in, std::span<std::byte> words, std::size_t width) {
    const std::size_t count = words.size() / width;
    const Scratch spare(width > 1 ? words.size() : 0);
    const std::span room = width > 1 ? spare.bytes() : words;
    std::array<const std::byte*, sizeof(std::uint64_t)> planes{};
    for (std::size_t byte = 0; byte < width; ++byte) {
        planes[byte] = read_plane(in, room.subspan(byte * count, count));
    }
    if (planes[0] != words.data())
        word_loops(width).join_planes(planes.data(), words.data(), count);
}

}  // namespace

void write_residuals(Encoder& out, const Words& words, Bytes base, const Transform& transform,
                     Effort effort) {
    const std::size_t width = words.width;
    const std::size_t count = words.count();
    const WordLoops& loops = word_loops(width);
    write_transform(out, transform);
    std::optional<Holes> holes;
    if (transform.hole) {
        holes.emplace(count, width);
        loops.find(words.bytes.data(), holes->mask().data(), count, *transform.hole);
        write_residuals(out, {holes->mask(), 1, false, words.strides}, {}, effort);
    }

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
        if (holes) holes->bridge(residuals, lag);
        const std::size_t lead = std::min(lag, count);
        std::memcpy(spare, residuals, lead * width);
        loops.subtract(residuals + lead * width, residuals, spare + lead * width, count - lead);
        std::swap(residuals, spare);
    }
    const std::size_t kept = holes ? holes->close(residuals) : count;
    loops.fold(residuals, residuals, kept, transform.folding);
    write_planes(out, {residuals, kept * width}, width, spare, effort);
}

void write_residuals(Encoder& out, const Words& words, Bytes base, const std::vector<Plan>& plans,
                     Effort effort) {
    const Plan* best = &plans.front();
    if (plans.size() > 1) {
        std::string smallest;
        for (const Plan& plan : plans) {
            Encoder trial;
            write_residuals(trial, words, base, plan.transform, Effort::quick);
            std::string written = trial.take();
            if (!smallest.empty() && written.size() >= smallest.size()) continue;
            smallest = std::move(written);
            best = &plan;
        }
        if (effort == Effort::quick) {
            out.raw(smallest);
            return;
        }
    }
    write_residuals(out, words, base, best->transform, effort);
}

void read_residuals(Decoder& in, std::span<std::byte> words, std::size_t width, Bytes base) {
    const Transform transform = read_transform(in, width);
    const std::size_t count = words.size() / width;
    const WordLoops& loops = word_loops(width);
    std::optional<Holes> holes;
    if (transform.hole) {
        holes.emplace(count, width);
        read_residuals(in, holes->mask(), 1, {});
        expect(word_loops(1).varying_bits(holes->mask().data(), count, 0) <= 1);
    }
    const std::size_t kept = holes ? holes->kept() : count;
    expect(kept > 0);

    const std::span residuals = words.last(kept * width);
    read_planes(in, residuals, width);
    loops.unfold(residuals.data(), kept, transform.folding);
    if (holes) holes->open(words.data(), kept);
    for (std::size_t i = transform.lags.size(); i-- > 0;) {
        if (holes) loops.fill(holes->mask().data(), words.data(), count, 0);
        loops.accumulate(words.data(), count, transform.lags[i]);
    }
    if (!base.empty()) {
        const Scratch mapped(base.size());
        loops.map(base.data(), mapped.data(), count, transform.mapping);
        loops.add(words.data(), mapped.data(), words.data(), count);
    }
    loops.unmap(words.data(), count, transform.mapping);
    if (holes) loops.fill(holes->mask().data(), words.data(), count, *transform.hole);
}

}  // namespace eindb::storage::codec
