#include "protocol/language/python/methods.h"

#include <algorithm>

#include "core/base/job.h"
#include "core/plan/plan.h"
#include "protocol/language/python/items.h"
#include "protocol/language/python/operators.h"
#include "protocol/language/python/sequence.h"

namespace eindb::language {
namespace {

List& own_list(Value& object) { return *object.get_mutable<List>(); }

Value list_append(Value& object, const Call& call) {
    own_list(object).insert(object.to_list().size(), call["item"]);
    return {};
}

Value list_extend(Value& object, const Call& call) {
    extend_list(own_list(object), call["items"], Context::of(call));
    return {};
}

Value list_insert(Value& object, const Call& call) {
    const Index size = std::ssize(object.to_list());
    const Index index = call["index"].to_index();
    const Index position = std::clamp<Index>(index < 0 ? index + size : index, 0, size);
    own_list(object).insert(static_cast<std::size_t>(position), call["item"]);
    return {};
}

Value list_pop(Value& object, const Call& call) {
    return own_list(object).erase(position_in(object.to_list().size(), call["index"]));
}

Value list_reverse(Value& object, const Call& /*call*/) {
    object = Value::list({object.to_list().rbegin(), object.to_list().rend()});
    return {};
}

Value list_sort(Value& object, const Call& call) {
    object = Value::list(sorted_items(object.to_list(), call));
    return {};
}

auto equals_item(const Call& call) {
    return [&](const Value& item) { return are_equal(item, call["item"], Context::of(call)); };
}

Value list_index(Value& object, const Call& call) {
    const std::vector<Value>& items = object.to_list();
    const auto found = std::find_if(items.begin(), items.end(), equals_item(call));
    if (found == items.end()) fail(ErrorCode::index_error, "the item is not in the list");
    return Scalar::integer(found - items.begin());
}

Value list_remove(Value& object, const Call& call) {
    own_list(object).erase(static_cast<std::size_t>(list_index(object, call).to_index()));
    return {};
}

Value list_count(Value& object, const Call& call) {
    const std::vector<Value>& items = object.to_list();
    return Scalar::integer(std::count_if(items.begin(), items.end(), equals_item(call)));
}

Value same_object(Value& object, const Call& /*call*/) { return object; }

Value dict_keys(Value& object, const Call& call) {
    return Value::list(Sequence(object).items(Context::of(call)));
}

Value dict_values(Value& object, const Call& /*call*/) {
    std::vector<Value> values;
    for (const auto& member : *object.get<Dict>()->members) values.push_back(member.second);
    return Value::list(std::move(values));
}

Value dict_items(Value& object, const Call& /*call*/) {
    const Dict& dict = *object.get<Dict>();
    std::vector<Value> pairs;
    for (const auto& member : *dict.members) {
        pairs.push_back(Value::tuple({dict.key(pairs.size()), member.second}));
    }
    return Value::list(std::move(pairs));
}

Value dict_get(Value& object, const Call& call) {
    const Value* member = object.get<Dict>()->find(call["key"]);
    return member != nullptr ? *member : call["default"];
}

Value dict_update(Value& object, const Call& call) {
    update_dict(object, call["items"], Context::of(call));
    return {};
}

Value nested_lists(const Array& array, Coordinate& at) {
    if (at.size() == array.rank()) return element_value(array.at(at));
    check_job();
    const Index extent = array.shape()[at.size()];
    std::vector<Value> items;
    items.reserve(extent);
    for (at.push_back(0); at.back() < extent; ++at.back()) items.push_back(nested_lists(array, at));
    at.pop_back();
    return Value::list(std::move(items));
}

Value tensor_tolist(Value& object, const Call& call) {
    const Expr x = object.to_tensor();
    // Each list is an item of the level above, and takes as much again for its own record.
    std::size_t lists = 1;
    std::size_t bytes = 0;
    for (const Index extent : x.shape()) {
        Context::of(call).check_length(static_cast<std::size_t>(extent));
        const std::size_t items = saturating_product(lists, static_cast<std::size_t>(extent));
        Context::of(call).check_memory(saturating_product(items, sizeof(Value)));
        bytes += (lists + items) * sizeof(Value);
        Context::of(call).check_memory(bytes);
        lists = items;
    }
    // A string has its text, and a time a node, beside its place in the list.
    if (!is_numeric(x.dtype())) {
        const std::size_t each = is_string(x.dtype()) ? item_size(x.dtype()) : node_bytes;
        Context::of(call).check_memory(bytes + saturating_product(lists, each));
    }
    Coordinate at;
    return nested_lists(evaluate(x), at);
}

const std::vector<Method>& all_methods() {
    static const std::vector<Method> methods = [] {
        constexpr bool changes = true;
        std::vector<Method> table{
            {"list.append", Signature("item"), list_append, changes},
            {"list.extend", Signature("items"), list_extend, changes},
            {"list.insert", Signature("index, item"), list_insert, changes},
            {"list.pop", Signature("index=-1"), list_pop, changes},
            {"list.remove", Signature("item"), list_remove, changes},
            {"list.reverse", Signature(""), list_reverse, changes},
            {"list.sort", Signature("*, key=None, reverse=False"), list_sort, changes},
            {"list.index", Signature("item"), list_index},
            {"list.count", Signature("item"), list_count},
            {"list.copy", Signature(""), same_object},
            {"dict.update", Signature("items"), dict_update, changes},
            {"dict.keys", Signature(""), dict_keys},
            {"dict.values", Signature(""), dict_values},
            {"dict.items", Signature(""), dict_items},
            {"dict.get", Signature("key, default=None"), dict_get},
            {"dict.copy", Signature(""), same_object},
            {"tensor.tolist", Signature(""), tensor_tolist},
        };
        for (Method& method : string_methods()) table.push_back(std::move(method));
        return table;
    }();
    return methods;
}

std::string_view short_name(const Method& method) {
    return std::string_view(method.name).substr(method.name.find('.') + 1);
}

bool belongs_to(const Method& method, const Value& object) {
    if (const auto* list = object.get<List>()) {
        return method.name.starts_with("list.") && !(list->is_tuple && method.changes_object);
    }
    if (object.get<Dict>() != nullptr) return method.name.starts_with("dict.");
    if (object.get<Expr>() != nullptr) return method.name.starts_with("tensor.");
    return object.get<std::string>() != nullptr && method.name.starts_with("str.");
}

}  // namespace

Value Method::operator()(Value& object, Arguments arguments, Context& context) const {
    try {
        Value result = run(object, Call(signature.bind(std::move(arguments)), context));
        if (changes_object) context.check(object);
        return result;
    } catch (const Error& error) {
        throw Error(error.code(), fmt::format("{}: {}", name, error.what()), error.position());
    }
}

const Method* find_method(const Value& object, std::string_view name) {
    for (const Method& method : all_methods()) {
        if (short_name(method) == name && belongs_to(method, object)) return &method;
    }
    return nullptr;
}

std::vector<std::string> method_names(const Value& object) {
    std::vector<std::string> names;
    for (const Method& method : all_methods()) {
        if (belongs_to(method, object)) names.emplace_back(short_name(method));
    }
    return names;
}

bool changes_object(std::string_view name) {
    return std::any_of(all_methods().begin(), all_methods().end(), [&](const Method& method) {
        return method.changes_object && short_name(method) == name;
    });
}

void update_dict(Value& dict, const Value& source, const Context& context) {
    const Sequence sequence(source);
    for (Index position = 0; position < sequence.size(); ++position) {
        const Value item = sequence.at(position);
        if (source.get<Dict>() != nullptr) {
            set_item(dict, item, get_item(source, item), context);
        } else if (item.to_list().size() == 2) {
            set_item(dict, item.to_list()[0], item.to_list()[1], context);
        } else {
            fail(ErrorCode::type_error, "expected pairs of a key and a value, but got {} items",
                 item.to_list().size());
        }
    }
}

}  // namespace eindb::language
