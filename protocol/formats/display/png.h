#pragma once

#include "protocol/formats/format.h"

namespace eindb {

StreamPtr write_png(const Value& value, const WriteOptions& options);

}  // namespace eindb
