#pragma once

// Lossless compression of one block of elements. docs/codec.md gives the stored bytes.
// Every function may run on many threads at once.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "core/base/dtype.h"
#include "core/base/shape.h"

namespace eindb::storage {

enum class Effort : std::uint8_t {
    /// Chooses a method from a sample, and gives up unless that saves about a quarter.
    quick,
    /// Tries every method, and keeps the smallest result if it saves anything.
    max,
};

/// `raw` holds row-major elements of that dtype and shape. Given a `base` of the same length, the
/// result may be a difference from it, where that is clearly smaller. The same arguments give the
/// same bytes on every instruction set.
std::optional<std::string> compress(std::span<const std::byte> raw, DType dtype, const Shape& shape,
                                    Effort effort, std::span<const std::byte> base = {});

/// Whether `decompress` needs the base that `compress` was given.
bool is_difference(std::span<const std::byte> stored);

/// Fills all of `raw`, which must not overlap `base`, or returns false. Whatever `stored` holds, it
/// stays in bounds and takes about three times the size of `raw` at most. Damage can still give
/// wrong values, so verify a checksum first.
[[nodiscard]] bool decompress(std::span<const std::byte> stored, std::span<std::byte> raw,
                              std::span<const std::byte> base = {});

}  // namespace eindb::storage
