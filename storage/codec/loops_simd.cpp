#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>

#include "core/kernels/targets.h"
#include "storage/codec/loops.h"
#include "storage/codec/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "storage/codec/loops_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace eindb::storage::codec::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using In = WordLoops::In;
using Out = WordLoops::Out;

template <class T>
constexpr int bits_of = 8 * sizeof(T);

// Highway's own loads and stores expect each lane to be aligned.
template <class D>
HWY_INLINE hn::Vec<D> read(D d, In words, std::size_t index) {
    auto vector = hn::Zero(d);
    std::memcpy(&vector.raw, words + index * sizeof(hn::TFromD<D>),
                hn::MaxLanes(d) * sizeof(hn::TFromD<D>));
    return vector;
}

template <class D>
HWY_INLINE void write(D d, Out words, std::size_t index, hn::Vec<D> vector) {
    std::memcpy(words + index * sizeof(hn::TFromD<D>), &vector.raw,
                hn::MaxLanes(d) * sizeof(hn::TFromD<D>));
}

/// Calls `step(d, index)` on whole vectors, and then on single words.
template <class T, class D = hn::ScalableTag<T>, class Step>
HWY_INLINE void each(std::size_t count, const Step& step) {
    const std::size_t lanes = hn::Lanes(D());
    std::size_t i = 0;
    for (; i + lanes <= count; i += lanes) step(D(), i);
    for (; i < count; ++i) step(hn::CappedTag<T, 1>(), i);
}

/// All ones in the lanes whose top bit is set.
template <class D>
HWY_INLINE hn::Vec<D> signs(D d, hn::Vec<D> x) {
    return hn::BitCast(d, hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<D>(), x)));
}

template <class T>
void multiply(Out words, std::size_t count, std::uint64_t factor) {
    const std::common_type_t<T, unsigned> by = static_cast<T>(factor);
    for (std::size_t i = 0; i < count; ++i) store<T>(words, i, load<T>(words, i) * by);
}

/// Modulo 2^64, by Newton's method, each step of which doubles the bits that are right.
std::uint64_t inverse(std::uint64_t odd) {
    std::uint64_t x = odd;
    for (int step = 0; step < 5; ++step) x *= 2 - odd * x;
    return x;
}

template <class T>
void map(In words, Out out, std::size_t count, Mapping mapping) {
    const T magnitude = mapping.floats ? std::numeric_limits<T>::max() / 2 : 0;
    const int shift = mapping.shift;
    each<T>(count, [=](auto d, std::size_t i) HWY_ATTR {
        const auto x = read(d, words, i);
        const auto ordered = hn::Xor(x, hn::And(signs(d, x), hn::Set(d, magnitude)));
        const hn::RebindToSigned<decltype(d)> with_sign;
        write(d, out, i,
              hn::BitCast(d, hn::ShiftRightSame(hn::BitCast(with_sign, ordered), shift)));
    });
    if (mapping.factor != 1) multiply<T>(out, count, inverse(mapping.factor));
}

template <class T>
void unmap(Out words, std::size_t count, Mapping mapping) {
    if (mapping.factor != 1) multiply<T>(words, count, mapping.factor);
    if (!mapping.floats && mapping.shift == 0) return;
    const int shift = mapping.shift;
    const T magnitude = mapping.floats ? std::numeric_limits<T>::max() / 2 >> shift << shift : 0;
    each<T>(count, [=](auto d, std::size_t i) HWY_ATTR {
        const auto x = hn::ShiftLeftSame(read(d, words, i), shift);
        write(d, words, i, hn::Xor(x, hn::And(signs(d, x), hn::Set(d, magnitude))));
    });
}

template <class V>
HWY_INLINE V rotated_left(V x, int bits) {
    constexpr int all = bits_of<hn::TFromV<V>>;
    return hn::Or(hn::ShiftLeftSame(x, bits % all), hn::ShiftRightSame(x, (all - bits) % all));
}

template <class T>
void fold(In words, Out out, std::size_t count, Folding folding) {
    each<T>(count, [=](auto d, std::size_t i) HWY_ATTR {
        auto x = read(d, words, i);
        if (folding.zigzag) x = hn::Xor(hn::Add(x, x), signs(d, x));
        write(d, out, i, rotated_left(x, folding.rotation));
    });
}

template <class T>
void unfold(Out words, std::size_t count, Folding folding) {
    if (!folding.zigzag && folding.rotation == 0) return;
    each<T>(count, [=](auto d, std::size_t i) HWY_ATTR {
        auto x = rotated_left(read(d, words, i), bits_of<T> - folding.rotation);
        if (folding.zigzag) {
            x = hn::Xor(hn::ShiftRight<1>(x), hn::Sub(hn::Zero(d), hn::And(x, hn::Set(d, 1))));
        }
        write(d, words, i, x);
    });
}

template <class T>
void subtract(In a, In b, Out out, std::size_t count) {
    each<T>(count, [=](auto d, std::size_t i)
                       HWY_ATTR { write(d, out, i, hn::Sub(read(d, a, i), read(d, b, i))); });
}

template <class T, class D = hn::ScalableTag<T>>
void add(In a, In b, Out out, std::size_t count) {
    each<T, D>(count, [=](auto d, std::size_t i)
                          HWY_ATTR { write(d, out, i, hn::Add(read(d, a, i), read(d, b, i))); });
}

/// Prefix sums within 16 bytes, for a lag no longer than that. Returns how many words it summed.
template <class T>
std::size_t accumulate_near([[maybe_unused]] Out words, [[maybe_unused]] std::size_t count,
                            [[maybe_unused]] std::size_t lag) {
    std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
    const hn::Full128<T> d;
    constexpr std::size_t lanes = 16 / sizeof(T);
    constexpr std::size_t steps = std::bit_width(lanes - 1);
    constexpr std::byte none{0x80};
    const std::size_t distance = lag * sizeof(T);
    std::array<std::array<std::byte, 16>, steps> earlier{};
    std::array<std::byte, 16> carried{};
    for (std::size_t byte = 0; byte < 16; ++byte) {
        for (std::size_t step = 0; step < steps; ++step) {
            const std::size_t back = distance << step;
            earlier[step][byte] = byte < back ? none : static_cast<std::byte>(byte - back);
        }
        carried[byte] = static_cast<std::byte>(16 - distance + byte % distance);
    }
    auto sums = hn::Zero(d);
    for (; done + lanes <= count; done += lanes) {
        auto x = read(d, words, done);
        HWY_UNROLL(4)
        for (const auto& from : earlier) {
            x = hn::Add(x, hn::TableLookupBytesOr0(x, read(d, from.data(), 0)));
        }
        sums = hn::Add(x, hn::TableLookupBytes(sums, read(d, carried.data(), 0)));
        write(d, words, done, sums);
    }
#endif
    return done;
}

template <class T>
void accumulate(Out words, std::size_t count, std::size_t lag) {
    const std::size_t distance = lag * sizeof(T);
    const std::size_t done =
        std::max(lag, distance <= 16 ? accumulate_near<T>(words, count, lag) : 0);
    if (done >= count) return;
    Out rest = words + done * sizeof(T);
    // A vector must not span the lag.
    if (lag >= hn::Lanes(hn::ScalableTag<T>())) {
        add<T>(rest, rest - distance, rest, count - done);
    } else {
        add<T, hn::CappedTag<T, 16 / sizeof(T)>>(rest, rest - distance, rest, count - done);
    }
}

template <class T>
std::uint64_t varying_bits(In words, std::size_t count, std::uint64_t reference) {
    T bits = 0;
    for (std::size_t i = 0; i < count; ++i) bits |= load<T>(words, i) ^ static_cast<T>(reference);
    return bits;
}

template <class T>
std::size_t total_length(In words, std::size_t count) {
    std::size_t total = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const std::int64_t x = load<std::make_signed_t<T>>(words, i);  // NOLINT(*-char-misuse)
        const auto magnitude =
            static_cast<std::uint64_t>(x < 0 ? -static_cast<std::uint64_t>(x) : x);
        total += std::bit_width(magnitude);
    }
    return total;
}

template <class T>
void find(In HWY_RESTRICT words, Out HWY_RESTRICT mask, std::size_t count, std::uint64_t word) {
    for (std::size_t i = 0; i < count; ++i) {
        store<std::uint8_t>(mask, i, load<T>(words, i) == static_cast<T>(word) ? 1 : 0);
    }
}

template <class T>
void fill(In HWY_RESTRICT mask, Out HWY_RESTRICT words, std::size_t count, std::uint64_t word) {
    for (std::size_t i = 0; i < count; ++i) {
        const T old = load<T>(words, i);
        store<T>(words, i, load<std::uint8_t>(mask, i) != 0 ? static_cast<T>(word) : old);
    }
}

template <class T>
void take_plane(In HWY_RESTRICT words, Out HWY_RESTRICT plane, std::size_t count,
                std::size_t byte) {
    for (std::size_t i = 0; i < count; ++i) {
        plane[i] = static_cast<std::byte>(load<T>(words, i) >> (8 * byte));
    }
}

template <class T>
void join_planes(const In* planes, Out HWY_RESTRICT words, std::size_t count) {
    std::array<In, sizeof(T)> from{};
    std::copy_n(planes, sizeof(T), from.begin());
    for (std::size_t i = 0; i < count; ++i) {
        HWY_UNROLL(8)
        for (std::size_t byte = 0; byte < sizeof(T); ++byte) {
            words[i * sizeof(T) + byte] = from[byte][i];
        }
    }
}

/// Adding this rounds a float to an integer, and leaves that in the low bits. Unlike a conversion
/// to 64 bits, it has an instruction in AVX2.
template <class F>
constexpr F rounder = static_cast<F>(std::uint64_t{3} << (std::numeric_limits<F>::digits - 2));

template <class T, class F>
void to_decimals(In floats, Out out, std::size_t count, double scale) {
    const auto by = static_cast<F>(scale);
    for (std::size_t i = 0; i < count; ++i) {
        const F scaled = load<F>(floats, i) * by;
        const F rounded = (std::abs(scaled) < rounder<F> / 3 ? scaled : 0) + rounder<F>;
        store<T>(out, i, std::bit_cast<T>(rounded) - std::bit_cast<T>(rounder<F>));
    }
}

template <class T, class F>
void from_decimals(In integers, Out out, std::size_t count, double scale) {
    const auto by = static_cast<F>(scale);
    for (std::size_t i = 0; i < count; ++i) {
        const F rounded = std::bit_cast<F>(load<T>(integers, i) + std::bit_cast<T>(rounder<F>));
        store<F>(out, i, (rounded - rounder<F>) / by);
    }
}

template <class T, class F = void>
constexpr WordLoops loops_of() {
    WordLoops loops{map<T>,  unmap<T>,      fold<T>,         unfold<T>,       subtract<T>,
                    add<T>,  accumulate<T>, varying_bits<T>, total_length<T>, find<T>,
                    fill<T>, take_plane<T>, join_planes<T>};
    if constexpr (!std::is_void_v<F>) {
        loops.to_decimals = to_decimals<T, F>;
        loops.from_decimals = from_decimals<T, F>;
    }
    return loops;
}

constexpr std::array table{loops_of<std::uint8_t>(), loops_of<std::uint16_t>(),
                           loops_of<std::uint32_t, float>(), loops_of<std::uint64_t, double>()};

}  // namespace

const WordLoops* loop_table() { return table.data(); }

void pack(In HWY_RESTRICT pairs, Out HWY_RESTRICT out, std::size_t count, unsigned bits) {
    const auto up = static_cast<std::uint8_t>(1U << bits);
    for (std::size_t i = 0; i < count; ++i) {
        const auto pair = load<std::uint16_t>(pairs, i);
        out[i] = static_cast<std::byte>(pair + (pair >> 8U) * up);
    }
}

void unpack(In HWY_RESTRICT packed, Out HWY_RESTRICT pairs, std::size_t count, unsigned bits) {
    const auto up = static_cast<std::uint16_t>(256U >> bits);
    const auto mask = static_cast<std::uint16_t>(((1U << bits) - 1) * 0x101);
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint16_t byte = load<std::uint8_t>(packed, i);
        store<std::uint16_t>(pairs, i, (byte | byte * up) & mask);
    }
}

}  // namespace eindb::storage::codec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb::storage::codec {

HWY_EXPORT(loop_table);
HWY_EXPORT(pack);
HWY_EXPORT(unpack);

const WordLoops& word_loops(std::size_t width) {
    return HWY_DYNAMIC_DISPATCH(loop_table)()[std::countr_zero(width)];
}

void pack_pairs(const std::byte* pairs, std::byte* out, std::size_t count, unsigned bits) {
    HWY_DYNAMIC_DISPATCH(pack)(pairs, out, count, bits);
}

void unpack_pairs(const std::byte* packed, std::byte* pairs, std::size_t count, unsigned bits) {
    HWY_DYNAMIC_DISPATCH(unpack)(packed, pairs, count, bits);
}

}  // namespace eindb::storage::codec
#endif
