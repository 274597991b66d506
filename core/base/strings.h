#pragma once

// An element of a string dtype is UTF-8, padded to the dtype's width with zero bytes. So, as in
// NumPy, a string cannot end in U+0000. Elements of one width compare as their bytes do.

#include <cstddef>
#include <string>
#include <string_view>

#include "core/base/dtype.h"

namespace eindb {

/// The text of an element, without its padding.
std::string_view string_at(const std::byte* element, DType dtype);

/// Fills an element. Throws `too_large` if `text` is wider than `dtype`, and `type_error` if it is
/// not UTF-8.
void put_string(std::byte* element, DType dtype, std::string_view text);

/// Python's `repr`.
std::string quoted_string(std::string_view text);

}  // namespace eindb
