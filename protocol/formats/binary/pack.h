#pragma once

// Any reply, with its tensors in binary: an outline in JSON, and then the elements of each tensor.

#include <string_view>

#include "protocol/formats/base/upload.h"

namespace eindb {

bool is_pack(std::string_view head);
/// Takes only an outline that is one tensor.
Upload read_pack(Input& input, const DecodeOptions& options, Stager& stager);
StreamPtr write_pack(const Value& value, const EncodeOptions& options);

}  // namespace eindb
