#include "storage/codec/plane.h"

// For the parameter that keeps Huffman coding on at the fastest levels.
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "storage/codec/loops.h"

namespace eindb::storage::codec {
namespace {

enum class PlaneKind : std::uint8_t { constant = 0, verbatim = 1, zstd = 2 };

/// Lends zstd contexts. Far more threads call the codec than run at once, so none has its own.
template <class Context, Context* (*Create)(), std::size_t (*Free)(Context*)>
class ContextPool {
public:
    using Owned = std::unique_ptr<Context, decltype(Free)>;

    static Owned fresh() {
        Owned context(Create(), Free);
        if (!context) throw std::bad_alloc();
        return context;
    }

    template <class Action>
    std::size_t with(const Action& action) {
        Owned context = take();
        const std::size_t result = action(context.get());
        const std::scoped_lock lock(mutex_);
        if (idle_.size() < most_idle) idle_.push_back(std::move(context));
        return result;
    }

private:
    static constexpr std::size_t most_idle = 32;

    Owned take() {
        const std::scoped_lock lock(mutex_);
        if (idle_.empty()) return fresh();
        Owned context = std::move(idle_.back());
        idle_.pop_back();
        return context;
    }

    std::mutex mutex_;
    std::vector<Owned> idle_;
};

using Compressors = ContextPool<ZSTD_CCtx, ZSTD_createCCtx, ZSTD_freeCCtx>;
Compressors compressors;
ContextPool<ZSTD_DCtx, ZSTD_createDCtx, ZSTD_freeDCtx> decompressors;

// Short matches cost more than Huffman codes for the same bytes, and are slow both ways. Negative
// levels search in strides, so they find only long repeats.
constexpr int level_for_few_values = -200;
constexpr int level_for_noise = -30;
constexpr int level_for_runs = 1;

constexpr int level_for_max = 19;

/// Returns the start of `room`, which is as large as `ZSTD_compressBound` asks.
Bytes zstd_frame(Bytes bytes, int level, std::span<std::byte> room) {
    const auto run = [&](ZSTD_CCtx* context) {
        ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
        ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
        ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0);
        ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, level == level_for_max ? 0 : 7);
        return ZSTD_compress2(context, room.data(), room.size(), bytes.data(), bytes.size());
    };
    // The highest level's tables are too large to keep.
    const std::size_t size =
        level == level_for_max ? run(Compressors::fresh().get()) : compressors.with(run);
    if (ZSTD_isError(size) != 0) fail(ErrorCode::internal, "zstd: {}", ZSTD_getErrorName(size));
    return room.first(size);
}

/// Judges from a sample how often a byte repeats, and how often it starts a run.
int quick_level(Bytes bytes) {
    constexpr std::size_t probes = 256;
    if (bytes.size() <= 16 * probes) return level_for_runs;
    const std::size_t step = (bytes.size() - 16) / probes;
    std::size_t repeats = 0;
    std::size_t runs = 0;
    for (std::size_t probe = 0; probe < probes; ++probe) {
        const std::byte* at = bytes.data() + probe * step + probe * probe % 7;
        repeats += at[0] == at[1] ? 1 : 0;
        runs += load<std::uint64_t>(at, 0) == load<std::uint64_t>(at + 1, 0) ? 1 : 0;
    }

    if (runs >= probes / 10) return level_for_runs;
    return repeats >= probes / 16 ? level_for_few_values : level_for_noise;
}

std::size_t packed_size(std::size_t count, unsigned bits) { return (count * bits + 7) / 8; }

Bytes smallest_frame(Bytes bytes, std::span<std::byte> room) {
    std::pair best(SIZE_MAX, 0);
    Bytes frame;
    for (const int level : {quick_level(bytes), level_for_few_values, level_for_max}) {
        frame = zstd_frame(bytes, level, room);
        best = std::min(best, {frame.size(), level});
    }
    return frame.size() == best.first ? frame : zstd_frame(bytes, best.second, room);
}

/// Each of the bytes is made of values of `bits` bits.
void write_coded(Encoder& out, Bytes bytes, unsigned bits, Effort effort) {
    const Scratch room(ZSTD_compressBound(bytes.size()));

    const Bytes frame = effort == Effort::max ? smallest_frame(bytes, room.bytes())
                                              : zstd_frame(bytes, quick_level(bytes), room.bytes());
    if (frame.size() + sizeof(std::uint32_t) < bytes.size()) {
        out.number(PlaneKind::zstd).number<std::uint8_t>(bits).text(text_of(frame));
    } else {
        out.number(PlaneKind::verbatim).number<std::uint8_t>(bits).raw(text_of(bytes));
    }
}

/// Huffman codes take at least a bit each, so values of few bits go several to a byte. So far,
/// `filled` bits of each byte are in use.
void write_packed(Encoder& out, Bytes bytes, unsigned filled, unsigned bits, Effort effort) {
    if (filled == 8) return write_coded(out, bytes, bits, effort);
    const Scratch packed(packed_size(bytes.size(), 4));
    packed.bytes().back() = bytes.back();
    pack_pairs(bytes.data(), packed.data(), bytes.size() / 2, filled);
    write_packed(out, packed.bytes(), 2 * filled, bits, effort);
}

void unpack_plane(const std::byte* packed, std::span<std::byte> plane, unsigned bits) {
    const std::size_t size = packed_size(plane.size(), 4);
    const Scratch pairs(bits == 4 ? 0 : size);
    if (bits < 4) {
        unpack_plane(packed, pairs.bytes(), 2 * bits);
        packed = pairs.data();
    }
    plane.back() = packed[size - 1] & static_cast<std::byte>((1U << bits) - 1);
    unpack_pairs(packed, plane.data(), plane.size() / 2, bits);
}

const std::byte* read_coded(Decoder& in, PlaneKind kind, std::span<std::byte> room) {
    if (kind == PlaneKind::verbatim) return bytes_of(in.raw(room.size())).data();
    expect(kind == PlaneKind::zstd);
    const std::string_view frame = in.text();
    // zstd would hand a frame of an early version to another decoder, which allocates as it likes.
    expect(Decoder(frame).number<std::uint32_t>() == ZSTD_MAGICNUMBER &&
           ZSTD_findFrameCompressedSize(frame.data(), frame.size()) == frame.size());
    const std::size_t size = decompressors.with([&](ZSTD_DCtx* context) {
        return ZSTD_decompressDCtx(context, room.data(), room.size(), frame.data(), frame.size());
    });
    expect(size == room.size());
    return room.data();
}

}  // namespace

void write_constant_plane(Encoder& out, std::byte value) {
    out.number(PlaneKind::constant).number(value);
}

void write_plane(Encoder& out, Bytes plane, std::byte used, Effort effort) {
    const unsigned bits = std::bit_ceil<unsigned>(std::bit_width(std::to_integer<unsigned>(used)));
    if (effort == Effort::quick || bits == 8) return write_packed(out, plane, bits, bits, effort);
    Encoder packed;
    Encoder unpacked;
    write_packed(packed, plane, bits, bits, effort);
    write_coded(unpacked, plane, 8, effort);
    out.raw(std::ranges::min(packed.take(), unpacked.take(), {}, &std::string::size));
}

const std::byte* read_plane(Decoder& in, std::span<std::byte> room) {
    const auto kind = in.number<PlaneKind>();
    if (kind == PlaneKind::constant) {
        std::memset(room.data(), in.number<std::uint8_t>(), room.size());
        return room.data();
    }
    const unsigned bits = in.number<std::uint8_t>();
    expect(std::has_single_bit(bits) && bits <= 8);
    if (bits == 8) return read_coded(in, kind, room);
    const Scratch packed(packed_size(room.size(), bits));
    unpack_plane(read_coded(in, kind, packed.bytes()), room, bits);
    return room.data();
}

}  // namespace eindb::storage::codec
