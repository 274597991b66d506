#pragma once

#include <string>
#include <vector>

#include "core/base/scalar.h"

namespace eindb {

/// An element that is not a float, as NumPy prints it in an array: dates and strings in quotes, and
/// a timedelta as its count.
std::string listed_text(const Scalar& element);

/// The elements of one array as NumPy prints them: all in one notation, and padded to one width.
std::vector<std::string> aligned_texts(const std::vector<Scalar>& elements);

}  // namespace eindb
