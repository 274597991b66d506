// The methods of tuples and maps, and those that any state has.

#include <algorithm>

#include "core/base/job.h"
#include "protocol/tinychain/methods/method.h"
#include "protocol/tinychain/state/tensors.h"

namespace eindb::tinychain {
namespace {

State select_items(const MethodCall& call) {
    const Tuple& items = call.self.to_tuple();
    const Index size = std::ssize(items);
    if (call[0].get<Tuple>() != nullptr) {
        const Range range = range_from(call[0], size);
        return Tuple(items.begin() + range.start, items.begin() + range.start + range.count);
    }
    const Index index = call[0].to_index();
    if (index < -size || index >= size) {
        fail(ErrorCode::not_found, "{} has no item {}", call.self.describe(), index);
    }
    return items[index < 0 ? index + size : index];
}

State select_member(const MethodCall& call) {
    const Map& members = call.self.to_map();
    const auto found = members.find(call[0].to_text());
    if (found != members.end()) return found->second;
    fail(ErrorCode::not_found, "the map has no '{}'", call[0].to_text());
}

/// Calls a GET op with the item as its key, or a POST op with the item as its parameters.
State apply_to_item(const MethodCall& call, const State& item) {
    check_job();
    const auto* op = call[0].get<Closure>();
    const bool posts = op != nullptr && op->verb == Verb::post;
    const Invocation invocation =
        posts ? Invocation{.verb = Verb::post, .body = item} : Invocation{.key = item};
    return call.caller.call(call[0], "", invocation);
}

State map_items(const MethodCall& call) {
    Tuple results;
    for (const State& item : call.self.to_tuple()) results.push_back(apply_to_item(call, item));
    return results;
}

State visit_items(const MethodCall& call) {
    for (const State& item : call.self.to_tuple()) apply_to_item(call, item);
    return {};
}

State filter_items(const MethodCall& call) {
    Tuple kept;
    for (const State& item : call.self.to_tuple()) {
        if (apply_to_item(call, item).to_number().to_bool()) kept.push_back(item);
    }
    return kept;
}

State fold_items(const MethodCall& call) {
    State state = call[2];
    for (const State& item : call.self.to_tuple()) {
        Map parameters = state.to_map();
        parameters.insert_or_assign(call[1].to_text(), item);
        state = apply_to_item(call, std::move(parameters));
        settle(state);
    }
    return state;
}

State zip_items(const MethodCall& call) {
    const Tuple& left = call.self.to_tuple();
    const Tuple& right = call[0].to_tuple(left.size());
    Tuple pairs;
    for (std::size_t i = 0; i < left.size(); ++i) pairs.emplace_back(Tuple{left[i], right[i]});
    return pairs;
}

State contains_item(const MethodCall& call) {
    const Tuple& items = call.self.to_tuple();
    return Scalar::boolean(std::any_of(
        items.begin(), items.end(), [&](const State& item) { return same_state(item, call[0]); }));
}

State is_same(const MethodCall& call) { return Scalar::boolean(same_state(call.self, call[0])); }

}  // namespace

StateMethods tuple_methods() {
    using enum StateMethod::Takes;
    return {
        {"", get, {"index"}, select_items},
        {"len",
         get,
         {},
         [](const MethodCall& call) {
             return Scalar::unsigned_integer(call.self.to_tuple().size());
         }},
        {"contains", get, {"item"}, contains_item},
        {"zip", get, {"other"}, zip_items},
        {"map", post, {"op"}, map_items},
        {"for_each", post, {"op"}, visit_items},
        {"filter", post, {"op"}, filter_items},
        {"fold", post, {"op", "item_name", "value"}, fold_items},
    };
}

StateMethods map_methods() {
    using enum StateMethod::Takes;
    return {
        {"", get, {"key"}, select_member},
        {"len",
         get,
         {},
         [](const MethodCall& call) {
             return Scalar::unsigned_integer(call.self.to_map().size());
         }},
    };
}

StateMethods value_methods() {
    using enum StateMethod::Takes;
    return {
        {"eq", get_or_post, {"eq"}, is_same},
        {"ne",
         get_or_post,
         {"ne"},
         [](const MethodCall& call) { return Scalar::boolean(!same_state(call.self, call[0])); }},
        {"is_none",
         get,
         {},
         [](const MethodCall& call) { return Scalar::boolean(call.self.is_none()); }},
    };
}

}  // namespace eindb::tinychain
