#pragma once

// What is known of NumPy's own names, so that none of them is taken for something else.

#include <string_view>

namespace eindb {

/// `name` without "np." or the path of one of its modules, such as "np.linalg.".
std::string_view without_numpy_prefix(std::string_view name);

/// Whether NumPy gives this name, with its prefix, another meaning than the bare name has here.
bool means_something_else(std::string_view name);

/// Whether `name`, without a prefix, is in NumPy, its linalg, random or fft, or is an attribute of
/// arrays.
bool numpy_has(std::string_view name);

}  // namespace eindb
