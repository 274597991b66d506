#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/registry/value.h"

namespace eindb {

/// `{"query": "...", "params": {...}}`.
struct QueryEnvelope {
    std::string query;
    std::vector<std::pair<std::string, Value>> parameters;
};

/// Empty unless `body` is valid JSON with a string `query`. Throws, naming it, for a bad parameter
/// or an unknown member.
std::optional<QueryEnvelope> decode_envelope(std::string_view body);

/// A number gives a Python number, an array of numbers or an object with `data` a tensor, and other
/// JSON the Python value that it spells. Text that is not JSON, as in a form's field, is a string.
Value decode_parameter(std::string_view text);

}  // namespace eindb
