#pragma once

// Words stored as the byte planes of what is left after predicting each from others.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "storage/base/coding.h"
#include "storage/codec/codec.h"
#include "storage/codec/loops.h"
#include "storage/codec/words.h"

namespace eindb::storage::codec {

inline constexpr std::size_t max_lags = 4;

/// The steps from words to residuals, in order. A base is mapped too, and subtracted first.
struct Transform {
    Mapping mapping;
    /// For each, every word loses the one that is that many before it.
    std::vector<std::uint32_t> lags;
    Folding folding;
};

/// There is at least one word, and `base` is empty or as long as they are.
void write_residuals(Encoder& out, const Words& words, Bytes base, const Transform& transform,
                     Effort effort);

void read_residuals(Decoder& in, std::span<std::byte> words, std::size_t width, Bytes base);

}  // namespace eindb::storage::codec
