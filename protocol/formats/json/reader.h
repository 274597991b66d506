#pragma once

#include "protocol/formats/base/upload.h"

namespace eindb {

bool is_json(std::string_view head);
Upload read_json(Input& input, const DecodeOptions& options, Stager& stager);

}  // namespace eindb
