#pragma once

// Compressing the values of a sparse page. Its coordinates are packed already.

#include <optional>
#include <string>

#include "core/tensor/chunking.h"
#include "storage/codec/codec.h"
#include "storage/values/bytes.h"

namespace eindb::storage {

/// An encoded page, and what it takes to find its values.
struct PageBytes {
    Bytes bytes;
    DType dtype = DType::boolean;
    std::size_t rank = 0;
    Index entries = 0;
};

inline Effort effort_for(Compression compression) {
    return compression == Compression::max ? Effort::max : Effort::quick;
}

/// Empty if it is better left as it is.
std::optional<std::string> compress_page(const PageBytes& page, Compression compression);

/// Fills all of `page`, or returns false.
[[nodiscard]] bool decompress_page(std::span<const std::byte> stored, std::span<std::byte> page);

}  // namespace eindb::storage
