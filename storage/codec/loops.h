#pragma once

#include <cstddef>
#include <cstdint>

namespace eindb::storage::codec {

/// Turns words into integers that are close where the values are.
struct Mapping {
    /// Inverts all but the sign of a negative word, which orders floats as integers.
    bool floats = false;
    /// Drops this many low bits, which are zero in every word.
    std::uint8_t shift = 0;
    /// Divides by this odd number modulo the word's range, which loses nothing of any word.
    std::uint64_t factor = 1;
};

/// Moves the bits of residuals to where byte planes code them well.
struct Folding {
    /// Turns 0, -1, 1, -2 into 0, 1, 2, 3.
    bool zigzag = false;
    /// Then rotates left by this many bits, fewer than 8.
    std::uint8_t rotation = 0;
};

/// Loops over `count` words of one width. Arithmetic wraps, and `out` may be the first input.
struct WordLoops {
    using In = const std::byte*;
    using Out = std::byte*;

    void (*map)(In words, Out out, std::size_t count, Mapping mapping);
    void (*unmap)(Out words, std::size_t count, Mapping mapping);
    void (*fold)(In words, Out out, std::size_t count, Folding folding);
    void (*unfold)(Out words, std::size_t count, Folding folding);
    void (*subtract)(In a, In b, Out out, std::size_t count);
    void (*add)(In a, In b, Out out, std::size_t count);
    /// From first to last, adds to each word the one that is `lag` before it.
    void (*accumulate)(Out words, std::size_t count, std::size_t lag);
    /// The bits in which any word differs from `reference`.
    std::uint64_t (*varying_bits)(In words, std::size_t count, std::uint64_t reference);
    /// The total of the words' lengths in bits, without their signs.
    std::size_t (*total_length)(In words, std::size_t count);

    // The outputs of these four overlap no input.
    /// A byte for each word: 1 if it equals `word`, or else 0.
    void (*find)(In words, Out mask, std::size_t count, std::uint64_t word);
    /// Puts `word` wherever the mask has a 1.
    void (*fill)(In mask, Out words, std::size_t count, std::uint64_t word);
    void (*take_plane)(In words, Out plane, std::size_t count, std::size_t byte);
    void (*join_planes)(const In* planes, Out words, std::size_t count);

    // Only for the widths of float32 and float64.
    /// The integer nearest to each float times `scale`, or 0 where that is too large or NaN.
    void (*to_decimals)(In floats, Out out, std::size_t count, double scale);
    void (*from_decimals)(In integers, Out out, std::size_t count, double scale);
};

const WordLoops& word_loops(std::size_t width);

/// Makes one byte of each pair of bytes that have `bits` bits, the first of them lowest.
void pack_pairs(const std::byte* pairs, std::byte* out, std::size_t count, unsigned bits);
void unpack_pairs(const std::byte* packed, std::byte* pairs, std::size_t count, unsigned bits);

}  // namespace eindb::storage::codec
