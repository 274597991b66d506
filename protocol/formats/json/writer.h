#pragma once

#include <string>
#include <vector>

#include "core/value/value.h"
#include "protocol/formats/base/bytes.h"
#include "protocol/formats/base/options.h"

namespace eindb {

/// A document, with its final newline.
StreamPtr write_json(const Value& value, const EncodeOptions& options);

/// Computes every value and keeps none. The document has each tensor's layout, dtype and shape.
std::string discarded_json(const Value& value);

/// `{"layout","dtype","shape","plan"}`, computing nothing. If `value` is not one tensor or number,
/// the first three are null, and a member `reply` has the types in it.
std::string explained_json(const Value& value, const std::vector<std::string>& plan);

}  // namespace eindb
