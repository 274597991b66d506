#pragma once

// The Matrix Market exchange format.

#include "protocol/formats/base/upload.h"

namespace eindb {

bool is_mtx(std::string_view head);
Upload read_mtx(Input& input, const DecodeOptions& options, Stager& stager);
StreamPtr write_mtx(const Value& value, const EncodeOptions& options);

}  // namespace eindb
