#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace eindb::storage {

/// `attrs` after the merge patch `patch`, as compact JSON with sorted keys. Throws `bad_request`
/// unless `patch` is a JSON object, and `too_large` past `max_attrs_bytes`.
std::string patched_attrs(std::string_view attrs, std::string_view patch);

/// The same, but each of `members` takes the place of the attr of its name, whole.
std::string replaced_attrs(std::string_view attrs, std::string_view members);

/// The names of the attrs that only one has, or that differ, in order.
std::vector<std::string> differing_attrs(std::string_view a, std::string_view b);

/// `attrs`, in which those of these names are as `source` has or lacks them.
std::string copied_attrs(std::string_view attrs, std::string_view source,
                         const std::vector<std::string>& names);

}  // namespace eindb::storage
