#pragma once

// Elements as they lie in memory: the `bin` format, and the data of the other binary ones.

#include <string_view>

#include "protocol/formats/base/upload.h"

namespace eindb {

enum class ByteOrder : std::uint8_t { little, big };

/// Reads exactly one row-major tensor. Throws `bad_request`, naming `what`, if the input is short.
Expr read_elements(Input& input, DType dtype, const Shape& shape, ByteOrder order, Stager& stager,
                   std::string_view what);

/// Throws `bad_request` if anything follows `what`.
void expect_end(Input& input, std::string_view what);

/// The little-endian, row-major bytes of a tensor, zeros included, borrowed where they can be.
StreamPtr element_stream(const TensorPtr& tensor);

/// An unsigned number as up to 8 little-endian bytes, and back.
std::string to_little_endian(std::uint64_t number, std::size_t width);
std::uint64_t from_little_endian(std::string_view bytes);

Upload read_bin(Input& input, const DecodeOptions& options, Stager& stager);
StreamPtr write_bin(const Value& value, const EncodeOptions& options);

}  // namespace eindb
