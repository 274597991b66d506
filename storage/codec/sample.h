#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>

#include "storage/codec/words.h"

namespace eindb::storage::codec {

/// Short runs of words from all over a block, or the whole of a small one.
class Sample {
public:
    static constexpr std::size_t capacity = 512;
    using Places = std::bitset<capacity>;

    /// Takes the words that lie `back` before the usual places, with zeros before the first.
    Sample(Bytes words, std::size_t width, std::size_t back = 0);

    std::size_t width() const { return width_; }
    std::size_t count() const { return count_; }
    std::byte* data() { return bytes_.data(); }
    const std::byte* data() const { return bytes_.data(); }

    /// The word as a signed integer.
    std::int64_t operator[](std::size_t index) const;

    Places places_of(std::uint64_t word) const;
    void remove(const Places& places);

private:
    template <class T>
    void gather(Bytes words, std::size_t back);

    std::size_t width_;
    std::size_t count_;
    std::array<std::byte, capacity * sizeof(std::uint64_t)> bytes_;
};

}  // namespace eindb::storage::codec
