#include "protocol/language/python/items.h"

#include <algorithm>
#include <limits>

#include "core/ops/assign.h"
#include "core/ops/index/selection.h"
#include "core/ops/view.h"
#include "core/registry/registry.h"
#include "core/value/labels.h"
#include "protocol/language/python/numbers.h"
#include "protocol/language/python/sequence.h"

namespace eindb::language {
namespace {

AdvancedSubscript subscript_from(const Value& item) {
    if (item.is_none()) return NewAxis{};
    if (item.get<Ellipsis>() != nullptr) return Ellipsis{};
    if (const auto* slice = item.get<Slice>()) return *slice;
    if (is_python_number(item) || item.get<Expr>() != nullptr || item.get<List>() != nullptr) {
        const Expr index = item.to_tensor();
        if (index.dtype() == DType::boolean) return item.to_tensor(DType::boolean);
        if (is_integer(index.dtype())) {
            return index.rank() == 0 ? AdvancedSubscript(item.to_index()) : index;
        }
        // An empty list is float64 for want of values, as a literal and as a JSON parameter.
        if (index.dtype() == DType::float64 && try_element_count(index.shape()) == 0) {
            return leaf(Array::zeros(DType::int64, index.shape()));
        }
    }
    fail(ErrorCode::index_error,
         "a tensor is indexed by integers, slices, None, ..., integer arrays and masks, not by {}",
         item.describe());
}

std::span<const Value> key_items(const Value& key) {
    const auto* tuple = key.get<List>();
    if (tuple != nullptr && tuple->is_tuple) return *tuple->items;
    return {&key, 1};
}

/// The positions that a slice takes from a list or a string.
struct SlicePositions {
    Index first = 0;
    Index step = 1;
    Index count = 0;

    SlicePositions(const Slice& slice, Index length) {
        const IndexMap map = IndexMap::subscripted({length}, {slice});
        first = map.input_axes[0].offset;
        step = map.input_axes[0].step;
        count = map.shape[0];
    }

    Index at(Index i) const { return first + i * step; }
};

Value sliced_sequence(const Value& object, const Slice& slice) {
    const Sequence sequence(object);
    const SlicePositions positions(slice, sequence.size());
    if (const auto* list = object.get<List>()) {
        std::vector<Value> items;
        items.reserve(positions.count);
        for (Index i = 0; i < positions.count; ++i) items.push_back(sequence.at(positions.at(i)));
        return list_like(*list, std::move(items));
    }
    std::string text;
    for (Index i = 0; i < positions.count; ++i) text += sequence.at(positions.at(i)).to_text();
    return text;
}

void set_slice(Value& object, const Slice& slice, const Value& source, const Context& context) {
    const std::vector<Value> added = Sequence(source).items(context);
    std::vector<Value> items = object.to_list();
    const SlicePositions positions(slice, std::ssize(items));
    if (slice.step.value_or(1) == 1) {
        const Slice before{0, slice.start.value_or(0), 1};
        const auto first = items.begin() + SlicePositions(before, std::ssize(items)).count;
        items.insert(items.erase(first, first + positions.count), added.begin(), added.end());
    } else if (std::ssize(added) == positions.count) {
        for (Index i = 0; i < positions.count; ++i) items[positions.at(i)] = added[i];
    } else {
        fail(ErrorCode::shape_mismatch, "cannot put {} items into a slice of {} with a step",
             added.size(), positions.count);
    }
    object = Value::list(std::move(items));
}

const Value& member_of(const Dict& dict, const Value& key) {
    if (const Value* member = dict.find(key)) return *member;
    const auto* name = key.get<std::string>();
    if (name == nullptr) fail(ErrorCode::index_error, "the dict has no key {}", key.to_index());
    std::vector<std::string> names;
    for (const auto& member : *dict.members) names.push_back(member.first);
    fail(ErrorCode::index_error, "the dict has no key '{:.100}'{}", *name,
         suggestion(*name, names));
}

}  // namespace

std::vector<AdvancedSubscript> subscripts_of(const Value& key) {
    std::vector<AdvancedSubscript> subscripts;
    for (const Value& item : key_items(key)) subscripts.push_back(subscript_from(item));
    return subscripts;
}

std::size_t position_in(std::size_t length, const Value& index) {
    const Index given = index.to_index();
    const auto size = static_cast<Index>(length);
    if (given < -size || given >= size) {
        fail(ErrorCode::index_error, "the index {} is out of range for a length of {}", given,
             size);
    }
    return static_cast<std::size_t>(given < 0 ? given + size : given);
}

Slice slice_between(const Value& start, const Value& stop, const Value& step) {
    const auto bound = [](const Value& value) -> std::optional<Index> {
        if (value.is_none()) return std::nullopt;
        const std::optional<Integer> integer = as_integer(value);
        if (!integer) return value.to_index();
        constexpr Integer most = std::numeric_limits<Index>::max();
        return static_cast<Index>(std::clamp(*integer, -most, most));
    };
    return {bound(start), bound(stop), bound(step)};
}

Value slice_value(const Value& start, const Value& stop, const Value& step) {
    const auto is_position = [](const Value& bound) {
        const auto* x = bound.get<Expr>();
        return x != nullptr ? is_integer(x->dtype()) : bound.is_none() || as_integer(bound);
    };
    if (is_position(start) && is_position(stop)) return slice_between(start, stop, step);
    return ObjectPtr(std::make_shared<LabelSlice>(
        Value::named_tuple({{"start", start}, {"stop", stop}, {"step", step}})));
}

Value get_item(const Value& object, const Value& key) {
    if (const auto* x = object.get<Expr>()) {
        // An element's characters are indexed as a Python string's are.
        if (x->rank() == 0 && is_string(x->dtype()) &&
            (key.get<Slice>() != nullptr || as_integer(key))) {
            return get_item(with_python_text(object), key);
        }
        return indexed(object, subscripts_of(key), key_items(key));
    }
    if (const auto* dict = object.get<Dict>()) return member_of(*dict, with_python_text(key));
    if (object.get<List>() == nullptr && object.get<std::string>() == nullptr) {
        fail(ErrorCode::type_error, "{} has no items", object.describe());
    }
    if (const auto* slice = key.get<Slice>()) return sliced_sequence(object, *slice);
    const Sequence sequence(object);
    const std::size_t position = position_in(static_cast<std::size_t>(sequence.size()), key);
    return sequence.at(static_cast<Index>(position));
}

void check_changeable(const Value& object) {
    const auto* list = object.get<List>();
    const bool is_changeable = object.get<Expr>() != nullptr || object.get<Dict>() != nullptr ||
                               (list != nullptr && !list->is_tuple);
    if (!is_changeable) fail(ErrorCode::type_error, "cannot set an item of {}", object.describe());
}

void set_item(Value& object, const Value& key, Value item, const Context& context) {
    check_changeable(object);
    if (const auto* x = object.get<Expr>()) {
        const std::vector<AdvancedSubscript> subscripts = subscripts_of(key);
        const Expr values = item.to_tensor(x->dtype());
        const auto basic = only_basic(subscripts);
        object = with_labels_of(object, basic ? assign(*x, region_write(x->type(), *basic, values))
                                              : scatter(*x, subscripts, values));
    } else if (auto* dict = object.get_mutable<Dict>()) {
        dict->exchange(key, std::move(item));
    } else if (const auto* slice = key.get<Slice>()) {
        set_slice(object, *slice, item, context);
    } else {
        const std::size_t position = position_in(object.to_list().size(), key);
        object.get_mutable<List>()->exchange(position, std::move(item));
    }
    context.check(object);
}

void change_item(Value& object, std::span<const Value> path, const Context& context,
                 const std::function<void(Value&)>& change) {
    if (path.empty()) return change(object);
    const Value& key = path.front();
    Value item = get_item(object, key);
    // The container lets go of the item meanwhile, so that the item is not shared.
    const auto put = [&](Value value) {
        auto* list = object.get_mutable<List>();
        if (list == nullptr || key.get<Slice>() != nullptr) {
            return set_item(object, key, std::move(value), context);
        }
        list->exchange(position_in(list->items->size(), key), std::move(value));
    };
    if (object.get<Expr>() == nullptr && key.get<Slice>() == nullptr) put({});
    change_item(item, path.subspan(1), context, change);
    put(std::move(item));
}

}  // namespace eindb::language
