#pragma once

#include "protocol/formats/base/upload.h"

namespace eindb {

bool is_npz(std::string_view head);
Upload read_npz(Input& input, const DecodeOptions& options, Stager& stager);
Archive read_npz_members(Input& input, const TableOptions& options, Stager& stager);
StreamPtr write_npz(const Value& value, const EncodeOptions& options);
StreamPtr write_npz_members(std::vector<NamedTensor> members);

}  // namespace eindb
