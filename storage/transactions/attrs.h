#pragma once

#include <string>
#include <string_view>

namespace eindb::storage {

/// `attrs` after the merge patch `patch`, as compact JSON with sorted keys. Throws `bad_request`
/// unless `patch` is a JSON object, and `too_large` past `max_attrs_bytes`.
std::string patched_attrs(std::string_view attrs, std::string_view patch);

/// The same, but each of `members` takes the place of the attr of its name, whole.
std::string replaced_attrs(std::string_view attrs, std::string_view members);

}  // namespace eindb::storage
