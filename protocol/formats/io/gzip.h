#pragma once

#include <memory>
#include <string_view>

#include "protocol/formats/base/bytes.h"

namespace eindb {

inline bool is_gzip(std::string_view head) { return head.starts_with("\x1F\x8B\x08"); }

/// The content of a gzip file, which may have several members. `source` outlives the result.
std::unique_ptr<ByteSource> gunzip(ByteSource& source);

}  // namespace eindb
