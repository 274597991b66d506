#pragma once

#include "protocol/formats/base/upload.h"

namespace eindb {

StreamPtr write_png(const Value& value, const EncodeOptions& options);

}  // namespace eindb
