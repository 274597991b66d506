#pragma once

// What is known of NumPy's own names, so that none of them is taken for something else.

#include <array>
#include <optional>
#include <string_view>

namespace eindb {

/// `name` without "np." or the path of one of its modules, such as "np.linalg.".
std::string_view without_numpy_prefix(std::string_view name);

/// NumPy's names that mean something else than the bare names do here: `broadcast_to`, `where` and
/// `pow`.
inline constexpr std::array<std::string_view, 3> numpy_homonyms{"np.broadcast", "np.linalg.cond",
                                                                "np.random.power"};

/// The reason, if we lack `name`, without a prefix, though it is in NumPy, its linalg, random or
/// fft, or is an attribute of arrays.
std::optional<std::string_view> why_lacking(std::string_view name);

}  // namespace eindb
