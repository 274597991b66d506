#pragma once

#include <cstddef>
#include <string>

#include "core/base/scalar.h"

namespace eindb {

/// Room for any one real number.
inline constexpr std::size_t max_number_length = 26;

/// Prints one element and returns the end of the text; for NaN or an infinity, returns null. A
/// float is the shortest text that reads back exactly, laid out as Python does; a bool is 0 or 1.
using NumberPrinter = char* (*)(char* out, const std::byte* element);

/// For a complex dtype, the printer of one component.
NumberPrinter number_printer(DType dtype);

/// The fewest digits that tell a finite float from its neighbours, as "-1.25e+02".
std::string shortest_scientific(const Scalar& value);

}  // namespace eindb
