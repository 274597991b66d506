#pragma once

// A file's `__metadata__` becomes the attr of that name on its tensors, and is written from there.

#include "protocol/formats/base/upload.h"

namespace eindb {

/// They lie in a string in the header, which may double them, and readers take a header of 100 MB.
inline constexpr std::size_t safetensors_description_bytes = 32U << 20U;

bool is_safetensors(std::string_view head);
Upload read_safetensors(Input& input, const DecodeOptions& options, Stager& stager);
Archive read_safetensors_members(Input& input, const TableOptions& options, Stager& stager);
StreamPtr write_safetensors(const Value& value, const EncodeOptions& options);
StreamPtr write_safetensors_members(std::vector<NamedTensor> members);

}  // namespace eindb
