#pragma once

#include "protocol/formats/format.h"

namespace eindb {

StreamPtr write_png(const Value& value, const EncodeOptions& options);

}  // namespace eindb
