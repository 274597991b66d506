#pragma once

#include <cstddef>
#include <vector>

#include "storage/codec/codec.h"
#include "storage/codec/residuals.h"
#include "storage/codec/words.h"

namespace eindb::storage::codec {

struct Plan {
    Transform transform;
    /// The expected size of the residuals.
    std::size_t bytes;
};

/// Transforms that suit a sample of the words, the most promising first. There is at least one.
std::vector<Plan> plan_residuals(const Words& words, Bytes base, Effort effort);

/// Writes the words by the first plan, or with `Effort::max` by the one that turns out best.
void write_planned(Encoder& out, const Words& words, Bytes base, const std::vector<Plan>& plans,
                   Effort effort);

inline void write_words(Encoder& out, const Words& words, Bytes base, Effort effort) {
    write_planned(out, words, base, plan_residuals(words, base, effort), effort);
}

}  // namespace eindb::storage::codec
