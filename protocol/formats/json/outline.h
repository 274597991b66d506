#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/value/value.h"

namespace eindb {

/// Writes the lists, dicts and strings of a value as JSON, and leaves its tensors and numbers to
/// others. Throws `type_error` for what a reply cannot hold.
struct Outline {
    std::string& text;
    std::function<void(const Expr&)> on_tensor;
    std::function<void(const Scalar&)> on_number;
    /// Writes a dict as `{"items":[[key,value],...]}`, which no reader can take for a tensor.
    bool lists_items = false;

    void write(const Value& value) const;
};

/// The tensors of a reply, planned together, in the order in which an outline meets them.
std::vector<TensorPtr> plan_reply(const Value& value);

/// Numbers in brackets, with commas between.
std::string json_indices(const Shape& indices);

/// A tensor's object up to its shape, left open.
std::string open_object(const TensorType& type);

}  // namespace eindb
