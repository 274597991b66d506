#pragma once

// The attrs and dims of a file's tensors, as one JSON text that other readers pass over.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/formats/base/upload.h"

namespace eindb {

/// What the text is called in a file.
inline constexpr const char* descriptions_key = "eindb.tensors";

/// The attr that holds a safetensors file's own metadata, which has its own place in a file.
inline constexpr const char* metadata_key = "__metadata__";

/// `{name: {"attrs", "dims"}, ...}`, or "" if no tensor has either. Empty if it would pass `room`.
std::optional<std::string> descriptions_of(const std::vector<NamedTensor>& members,
                                           std::size_t room);

/// Another program may have changed the tensors and kept the text, so this passes over names that
/// are gone and dims that no longer fit. Throws `bad_request` if the text has another form.
void apply_descriptions(std::string_view text, std::vector<NamedTensor>& members);

}  // namespace eindb
