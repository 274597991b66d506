#pragma once

// Floats that were rounded to a few decimal digits, stored as integers and, for any float that its
// integer does not give back, a correction.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "storage/base/coding.h"
#include "storage/codec/codec.h"
#include "storage/codec/words.h"

namespace eindb::storage::codec {

struct DecimalFit {
    std::uint8_t digits;
    /// Whether no float of the sample needs a correction, apart from a negative zero.
    bool exact;
};

/// The fewest digits after the point that describe nearly all of a sample.
std::optional<DecimalFit> fit_decimals(const Words& words);

void write_decimals(Encoder& out, const Words& words, std::uint8_t digits, Effort effort);

void read_decimals(Decoder& in, std::span<std::byte> words, std::size_t width);

}  // namespace eindb::storage::codec
