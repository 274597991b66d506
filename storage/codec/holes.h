#pragma once

// Holes are the places of one word that is common and unlike the others, such as NaN for land in a
// map of the sea. They are stored as a mask, and differences step over them.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "storage/codec/sample.h"
#include "storage/codec/words.h"

namespace eindb::storage::codec {

/// The commonest word of a sample, if it fills a fair share but not all of it.
std::optional<std::uint64_t> find_hole(const Sample& sample);

/// Which of some words are holes: a byte for each, which is 0 or 1.
class Holes {
public:
    Holes(std::size_t count, std::size_t width) : mask_(count), width_(width) {}

    std::span<std::byte> mask() const { return mask_.bytes(); }

    /// How many words are not holes.
    std::size_t kept() const;

    /// Gives each hole the word that is `lag` before it, from first to last, or zero.
    void bridge(std::byte* words, std::size_t lag) const;

    /// Moves the other words together at the start, and returns their number.
    std::size_t close(std::byte* words) const;

    /// Moves the `kept` words at the end back to their places. Anything may be left in the holes.
    void open(std::byte* words, std::size_t kept) const;

private:
    Scratch mask_;
    std::size_t width_;
};

}  // namespace eindb::storage::codec
