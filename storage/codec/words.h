#pragma once

// The codec sees a block as words: integers of 1, 2, 4 or 8 bytes, at any alignment.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "core/memory/arena.h"
#include "storage/base/corruption.h"

namespace eindb::storage::codec {

using Bytes = std::span<const std::byte>;

struct Words {
    Bytes bytes;
    std::size_t width = 1;
    bool floats = false;
    /// The distances between neighbours along each axis, in words, nearest first.
    std::vector<std::uint32_t> strides = {1};
    /// Whether the bytes are padded strings, which no arithmetic predicts.
    bool text = false;

    std::size_t count() const { return bytes.size() / width; }
};

template <class T>
T load(const std::byte* words, std::size_t index) {
    T word;
    std::memcpy(&word, words + index * sizeof(T), sizeof word);
    return word;
}

template <class T>
void store(std::byte* words, std::size_t index, T word) {
    std::memcpy(words + index * sizeof(T), &word, sizeof word);
}

/// Calls `visitor.operator()<T>()` with the unsigned type of `width` bytes.
template <class Visitor>
decltype(auto) visit_width(std::size_t width, const Visitor& visitor) {
    switch (width) {
        case 1: return visitor.template operator()<std::uint8_t>();
        case 2: return visitor.template operator()<std::uint16_t>();
        case 4: return visitor.template operator()<std::uint32_t>();
        default: return visitor.template operator()<std::uint64_t>();
    }
}

/// A hash of that many bits.
inline std::size_t hash_bits(std::uint64_t word, int bits) {
    return (word ^ word >> 29U) * 0x9E3779B97F4A7C15U >> (64 - bits);
}

/// Uninitialised memory for the length of one call.
class Scratch {
public:
    explicit Scratch(std::size_t size) : bytes_(arena::allocate(size), size) {}
    ~Scratch() { arena::release(bytes_.data(), bytes_.size()); }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    std::byte* data() const { return bytes_.data(); }
    std::span<std::byte> bytes() const { return bytes_; }

private:
    std::span<std::byte> bytes_;
};

inline void expect(bool well_formed) {
    if (!well_formed) throw Corruption("a compressed block is malformed");
}

}  // namespace eindb::storage::codec
