#pragma once

// Estimates of what coding a sample would take. They are integers, so that every machine makes the
// same choices.

#include <cstddef>

#include "storage/codec/loops.h"
#include "storage/codec/sample.h"

namespace eindb::storage::codec {

/// The unit of cost is a small fraction of this.
inline constexpr std::size_t one_bit = 1024;

/// For the planes of the sample, once it is folded.
std::size_t planes_cost(const Sample& sample, Folding folding);

/// For saying which `some` of `count` things are meant, where `count` fits in a sample.
std::size_t choice_cost(std::size_t some, std::size_t count);

}  // namespace eindb::storage::codec
