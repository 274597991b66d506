#pragma once

#include "protocol/formats/base/upload.h"

namespace eindb {

/// Any value for people to read, as Python prints it with NumPy.
StreamPtr write_txt(const Value& value, const EncodeOptions& options);

}  // namespace eindb
