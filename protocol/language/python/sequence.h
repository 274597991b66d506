#pragma once

#include <string_view>
#include <vector>

#include "core/registry/signature.h"
#include "protocol/language/python/context.h"

namespace eindb::language {

/// What a loop can run over: a range, a list, a dict's keys, a string's characters or a tensor's
/// rows. Items are made as they are asked for.
class Sequence {
public:
    /// Throws `type_error` for any other value.
    explicit Sequence(Value source);
    /// Python's `range`.
    static Sequence range(const Arguments& arguments);

    Index size() const { return size_; }
    Value at(Index position) const;
    /// None for a range.
    const Value& source() const { return source_; }

    /// Throws `too_large` if they would not make a list.
    std::vector<Value> items(const Context& context) const;

private:
    Sequence(Index start, Index step, Index size) : start_(start), step_(step), size_(size) {}

    Value source_;
    /// For a string, where each character starts, and then its size.
    std::vector<std::size_t> offsets_;
    Index start_ = 0;
    Index step_ = 1;
    Index size_ = 0;
};

/// A tuple if `model` is one, otherwise a list.
Value list_like(const List& model, std::vector<Value> items);

void extend_list(List& list, const Value& items, const Context& context);

/// What the call's `key` makes of each item; without one, the items.
std::vector<Value> sort_keys(std::vector<Value> items, const Call& call);

/// Python's `sorted`, which is stable, by the call's `key` and `reverse`.
std::vector<Value> sorted_items(const std::vector<Value>& items, const Call& call);

}  // namespace eindb::language
