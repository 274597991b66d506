#pragma once

// Words with few distinct values, stored as those values in order and the rank of each word.

#include <cstddef>
#include <span>

#include "storage/base/coding.h"
#include "storage/codec/codec.h"
#include "storage/codec/words.h"

namespace eindb::storage::codec {

/// Whether a sample suggests that the values are few, and have gaps that ranks would close.
bool suits_dictionary(const Words& words);

/// Returns false, having written nothing, if there are too many distinct values.
bool write_dictionary(Encoder& out, const Words& words, Effort effort);

void read_dictionary(Decoder& in, std::span<std::byte> words, std::size_t width);

}  // namespace eindb::storage::codec
