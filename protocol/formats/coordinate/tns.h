#pragma once

// FROSTT's text format for sparse tensors.

#include "protocol/formats/base/upload.h"

namespace eindb {

Upload read_tns(Input& input, const DecodeOptions& options, Stager& stager);
StreamPtr write_tns(const Value& value, const EncodeOptions& options);

}  // namespace eindb
