#pragma once

// Chooses how to turn words into residuals, from a sample of them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "storage/codec/codec.h"
#include "storage/codec/loops.h"
#include "storage/codec/words.h"

namespace eindb::storage::codec {

inline constexpr std::size_t max_lags = 4;

/// The steps from words to residuals, in order.
struct Transform {
    /// Only for words of several bytes.
    std::optional<std::uint64_t> hole;
    /// A base is mapped too, and then subtracted.
    Mapping mapping;
    /// For each, every word loses the one that is that many before it.
    std::vector<std::uint32_t> lags;
    Folding folding;
};

struct Plan {
    Transform transform;
    /// The expected size of the result.
    std::size_t bytes;
};

/// The plans that are worth trying: at least one, with the most promising first.
std::vector<Plan> plan_residuals(const Words& words, Bytes base, Effort effort);

}  // namespace eindb::storage::codec
