#pragma once

// A plane is one byte of each word. It is stored as a constant, as it is, or as a zstd frame.

#include <cstddef>
#include <span>

#include "storage/base/coding.h"
#include "storage/codec/codec.h"
#include "storage/codec/words.h"

namespace eindb::storage::codec {

void write_constant_plane(Encoder& out, std::byte value);

/// `used` has every bit that is set in any byte of the plane.
void write_plane(Encoder& out, Bytes plane, std::byte used, Effort effort);

/// Reads a plane as long as `room`. The result points into `room` or into the stored bytes.
const std::byte* read_plane(Decoder& in, std::span<std::byte> room);

}  // namespace eindb::storage::codec
