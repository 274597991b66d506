#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "storage/codec/words.h"

namespace eindb::storage::codec {

/// Short runs of words from all over a block, or the whole of a small one.
class Sample {
public:
    static constexpr std::size_t capacity = 512;

    /// Takes the words that lie `back` before the usual places, with zeros before the first.
    Sample(Bytes words, std::size_t width, std::size_t back = 0);

    std::size_t count() const { return count_; }
    std::byte* data() { return bytes_.data(); }
    const std::byte* data() const { return bytes_.data(); }

    /// The word as a signed integer.
    std::int64_t operator[](std::size_t index) const;

private:
    std::size_t width_;
    std::size_t count_;
    std::array<std::byte, capacity * sizeof(std::uint64_t)> bytes_;
};

}  // namespace eindb::storage::codec
