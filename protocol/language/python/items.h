#pragma once

// Subscripts, for reading and for writing.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/ops/gather.h"
#include "core/value/object.h"
#include "protocol/language/python/context.h"

namespace eindb::language {

/// A key as a tensor understands it.
std::vector<AdvancedSubscript> subscripts_of(const Value& key);

/// `start:stop:step`, where any may be None.
Slice slice_between(const Value& start, const Value& stop, const Value& step);

/// A slice whose bounds are not all integers, as in `slice("2007-01", "2007-12")`.
struct LabelSlice final : Object {
    explicit LabelSlice(Value bounds) : bounds(std::move(bounds)) {}
    std::string describe() const override { return "a slice of labels, which only sel takes"; }
    Value contents() const override { return bounds; }

    /// The named tuple of start, stop and step.
    Value bounds;
};

/// `slice(start, stop, step)`: a `Slice` or a `LabelSlice`.
Value slice_value(const Value& start, const Value& stop, const Value& step);

/// `object[key]`.
Value get_item(const Value& object, const Value& key);

/// `object[key] = item`. A tensor casts the item to its dtype, as NumPy's does.
void set_item(Value& object, const Value& key, Value item, const Context& context);

/// Lets `change` alter `object[path[0]][path[1]]...`, without copying the lists on the way.
void change_item(Value& object, std::span<const Value> path, const Context& context,
                 const std::function<void(Value&)>& change);

/// Throws `type_error` for a tuple, and for whatever has no items.
void check_changeable(const Value& object);

/// Resolves a negative index of a list or string. Throws `index_error`.
std::size_t position_in(std::size_t length, const Value& index);

}  // namespace eindb::language
