#pragma once

// Words stored as the byte planes of what is left after predicting each from others. There is at
// least one word, and a `base` is empty or as long as they are.

#include <cstddef>
#include <span>
#include <vector>

#include "storage/base/coding.h"
#include "storage/codec/codec.h"
#include "storage/codec/plan.h"
#include "storage/codec/words.h"

namespace eindb::storage::codec {

void write_residuals(Encoder& out, const Words& words, Bytes base, const Transform& transform,
                     Effort effort);

/// By whichever of the plans turns out best.
void write_residuals(Encoder& out, const Words& words, Bytes base, const std::vector<Plan>& plans,
                     Effort effort);

inline void write_residuals(Encoder& out, const Words& words, Bytes base, Effort effort) {
    write_residuals(out, words, base, plan_residuals(words, base, effort), effort);
}

void read_residuals(Decoder& in, std::span<std::byte> words, std::size_t width, Bytes base);

}  // namespace eindb::storage::codec
