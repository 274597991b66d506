#pragma once

#include "protocol/formats/base/upload.h"

namespace eindb {

/// They lie in the zip's comment, which has under 64 KiB.
inline constexpr std::size_t npz_description_bytes = 65'000;

bool is_npz(std::string_view head);
Upload read_npz(Input& input, const DecodeOptions& options, Stager& stager);
Archive read_npz_members(Input& input, const TableOptions& options, Stager& stager);
StreamPtr write_npz(const Value& value, const EncodeOptions& options);
StreamPtr write_npz_members(std::vector<NamedTensor> members);

}  // namespace eindb
