// Lists and dicts: their bulk, and the copying that keeps them from aliasing.

#include <algorithm>
#include <unordered_map>

#include "core/base/error.h"
#include "core/value/object.h"
#include "core/value/value.h"

namespace eindb {

struct Dict::Keys {
    struct Entry {
        std::size_t position = 0;
        bool is_integer = false;
    };
    std::unordered_map<std::string, Entry> entries;
};

namespace {

constexpr std::size_t max_value_depth = 64;
constexpr std::size_t max_value_bytes = std::size_t{4} << 30U;

/// What a dict spends on a key, beyond its two copies of the text.
constexpr std::size_t key_overhead = 96;

/// The contents, copied first if anyone else can see them. They are never created const.
template <class T>
T& unshared(std::shared_ptr<const T>& contents) {
    if (contents.use_count() > 1) contents = std::make_shared<T>(*contents);
    return const_cast<T&>(*contents);
}

std::size_t bytes_as_item(const Value& item) { return sizeof(Value) + item.bulk().bytes; }

struct KeyText {
    std::string text;
    bool is_integer = false;
};

/// An element of a tensor, such as each of `unique(labels)`, counts as Python's own value.
KeyText key_text(const Value& key) {
    const auto* x = key.get<Expr>();
    if (x != nullptr && x->rank() == 0 && (is_string(x->dtype()) || is_integer(x->dtype())))
        return key_text(element_value(key.to_scalar()));
    if (const auto* text = key.get<std::string>()) return {*text};
    const auto* number = key.get<Scalar>();
    if (number == nullptr || !is_integer(number->dtype())) {
        fail(ErrorCode::type_error, "a dict's key must be a string or an integer, not {}",
             key.describe());
    }
    return {std::to_string(key.to_index()), true};
}

}  // namespace

void Bulk::include(const Value& item) {
    const std::uint32_t new_depth = std::max(depth, item.bulk().depth + 1);
    if (new_depth > max_value_depth) {
        fail(ErrorCode::too_large, "lists and dicts may be nested at most {} deep",
             max_value_depth);
    }
    if (bytes + bytes_as_item(item) > max_value_bytes) {
        fail(ErrorCode::too_large, "this list or dict is too large; use a tensor");
    }
    depth = new_depth;
    bytes += bytes_as_item(item);
    has_tensors = has_tensors || item.bulk().has_tensors;
}

Bulk Value::bulk() const {
    if (const auto* list = get<List>()) return list->bulk;
    if (const auto* dict = get<Dict>()) return dict->bulk;
    if (const auto* text = get<std::string>()) return {.bytes = text->size()};
    if (const auto* object = get<ObjectPtr>()) return (*object)->contents().bulk();
    return {.has_tensors = get<Expr>() != nullptr};
}

Value Value::list(std::vector<Value> items) {
    Bulk bulk{.depth = 1};
    for (const Value& item : items) bulk.include(item);
    return List{.items = std::make_shared<std::vector<Value>>(std::move(items)), .bulk = bulk};
}

Value Value::tuple(std::vector<Value> items) {
    Value result = list(std::move(items));
    result.get_mutable<List>()->is_tuple = true;
    return result;
}

Value Value::named_tuple(std::vector<std::pair<std::string, Value>> members) {
    auto fields = std::make_shared<std::vector<std::string>>();
    std::vector<Value> items;
    for (auto& member : members) {
        fields->push_back(std::move(member.first));
        items.push_back(std::move(member.second));
    }
    Value result = tuple(std::move(items));
    result.get_mutable<List>()->fields = std::move(fields);
    return result;
}

Value Value::dict(std::vector<std::pair<std::string, Value>> members) {
    Dict result{.members = std::make_shared<std::vector<std::pair<std::string, Value>>>(),
                .keys = std::make_shared<Dict::Keys>(),
                .bulk = {.depth = 1}};
    for (auto& member : members) result.exchange(std::move(member.first), std::move(member.second));
    return result;
}

void List::insert(std::size_t position, Value item) {
    bulk.include(item);
    std::vector<Value>& own = unshared(items);
    own.insert(own.begin() + static_cast<std::ptrdiff_t>(position), std::move(item));
}

Value List::erase(std::size_t position) {
    std::vector<Value>& own = unshared(items);
    Value item = std::move(own[position]);
    own.erase(own.begin() + static_cast<std::ptrdiff_t>(position));
    bulk.bytes -= bytes_as_item(item);
    return item;
}

Value List::exchange(std::size_t position, Value item) {
    bulk.include(item);
    Value old = std::exchange(unshared(items)[position], std::move(item));
    bulk.bytes -= bytes_as_item(old);
    return old;
}

Value Dict::key(std::size_t position) const {
    const std::string& text = (*members)[position].first;
    if (keys->entries.at(text).is_integer) return Scalar::integer(std::stoll(text));
    return text;
}

const Value* Dict::find(const Value& key) const {
    const auto [text, is_integer] = key_text(key);
    const auto found = keys->entries.find(text);
    if (found == keys->entries.end() || found->second.is_integer != is_integer) return nullptr;
    return &(*members)[found->second.position].second;
}

Value Dict::exchange(const Value& key, Value item) {
    auto [text, is_integer] = key_text(key);
    const auto found = keys->entries.find(text);
    if (found != keys->entries.end() && found->second.is_integer != is_integer) {
        fail(ErrorCode::type_error, "a dict cannot have both {0} and '{0}' as keys", text);
    }
    bulk.include(item);
    auto& own = unshared(members);
    if (found != keys->entries.end()) {
        Value old = std::exchange(own[found->second.position].second, std::move(item));
        bulk.bytes -= bytes_as_item(old);
        return old;
    }
    bulk.bytes += key_overhead + 2 * text.size();
    unshared(keys).entries.emplace(text, Keys::Entry{own.size(), is_integer});
    own.emplace_back(std::move(text), std::move(item));
    return {};
}

}  // namespace eindb
