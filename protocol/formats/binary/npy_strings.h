#pragma once

// NumPy's strings of fixed length: `S`, which is bytes, and `U`, which is UTF-32.

#include <cstddef>

#include "protocol/formats/binary/raw.h"

namespace eindb {

struct NpyStrings {
    bool is_unicode = true;
    /// In characters, or for `S` in bytes.
    std::size_t length = 1;
    ByteOrder order = ByteOrder::little;
};

Expr read_npy_strings(Input& input, const NpyStrings& type, const Shape& shape,
                      const DecodeOptions& options, Stager& stager);

/// Strings as little-endian `U`.
struct Utf32Strings {
    /// The characters in the longest, and at least 1, as NumPy counts them.
    std::size_t length;
    StreamPtr elements;
};

Utf32Strings utf32_strings(const TensorPtr& tensor);

}  // namespace eindb
