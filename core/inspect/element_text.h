#pragma once

#include <string>
#include <vector>

#include "core/base/scalar.h"

namespace eindb {

/// The elements of one array as NumPy prints them: all in one notation, and padded to one width.
std::vector<std::string> aligned_texts(const std::vector<Scalar>& elements);

}  // namespace eindb
