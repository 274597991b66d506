#include "protocol/tinychain/runtime/scope.h"

#include <algorithm>

#include "core/base/job.h"
#include "protocol/tinychain/state/names.h"

namespace eindb::tinychain {
namespace {

constexpr std::string_view flow_class = "/state/scalar/ref";
constexpr std::string_view op_class = "/state/scalar/op";
constexpr int max_evaluation_depth = 400;

class Descent {
public:
    explicit Descent(int& depth) : depth_(&depth) {
        check_job();
        if (depth >= max_evaluation_depth) {
            fail(ErrorCode::too_large, "expressions and calls may be nested at most {} deep",
                 max_evaluation_depth);
        }
        ++depth;
    }
    ~Descent() { --*depth_; }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;

private:
    int* depth_;
};

std::string_view id_of(std::string_view subject) {
    return subject.substr(1, subject.find('/') - 1);
}

/// `{"$id": []}`.
bool is_plain_id(std::string_view subject, const State& arguments) {
    const auto* items = arguments.get<Tuple>();
    return subject.starts_with('$') && subject.find('/') == std::string_view::npos &&
           items != nullptr && items->empty();
}

bool list_leading_ids(const State& expression, std::vector<std::string_view>& ids);

bool list_leading_ids_of_parts(const State& expression, std::vector<std::string_view>& ids) {
    if (const auto* members = expression.get<Map>()) {
        return std::all_of(members->begin(), members->end(), [&](const auto& member) {
            return list_leading_ids(member.second, ids);
        });
    }
    const auto* items = expression.get<Tuple>();
    return expression.is_literal() ||
           std::all_of(items->begin(), items->end(),
                       [&](const State& item) { return list_leading_ids(item, ids); });
}

/// Lists the ids that evaluating `expression` is sure to need before it makes any call, which might
/// write. Resolving them beforehand therefore changes nothing. Returns whether it makes no call.
bool list_leading_ids(const State& expression, std::vector<std::string_view>& ids) {
    const Map::value_type* form = as_form(expression);
    if (form == nullptr) return list_leading_ids_of_parts(expression, ids);

    const auto& [subject, arguments] = *form;
    if (path_below(op_class, subject)) return true;
    if (const auto flow = path_below(flow_class, subject)) {
        const auto* parts = arguments.get<Tuple>();
        if (parts != nullptr && !parts->empty()) list_leading_ids(parts->front(), ids);
        return false;
    }
    if (subject.starts_with('$')) ids.push_back(id_of(subject));
    list_leading_ids_of_parts(arguments, ids);
    return is_plain_id(subject, arguments);
}

}  // namespace

const Map::value_type* as_form(const State& expression) {
    const auto* members = expression.get<Map>();
    if (members == nullptr || members->size() != 1) return nullptr;
    return is_subject(members->begin()->first) ? &*members->begin() : nullptr;
}

State Evaluator::Scope::run(const State& entries) {
    const Tuple& listed = entries.to_tuple();
    for (const State& entry : listed) {
        const Tuple& pair = entry.to_tuple(2);
        const std::string& id = pair[0].to_text();
        if (values_.contains(id) || !entries_.emplace(id, Entry{&pair[1]}).second) {
            fail(ErrorCode::bad_request, "the id '{}' is defined twice", id);
        }
    }
    return listed.empty() ? State() : resolve(listed.back().to_tuple()[0].to_text());
}

/// Works through a chain of ids with a stack of its own, so that its length is unlimited.
const State& Evaluator::Scope::resolve(std::string_view id) {
    struct Task {
        std::string_view id;
        bool is_ready = false;
    };
    std::vector<Task> tasks{{id}};
    std::vector<std::string_view> needed;
    while (!tasks.empty()) {
        const Task task = tasks.back();
        tasks.pop_back();
        if (values_.contains(task.id)) continue;
        const auto found = entries_.find(task.id);
        if (found == entries_.end()) fail(ErrorCode::not_found, "there is no id '{}'", task.id);
        Entry& entry = found->second;
        if (task.is_ready) {
            values_.emplace(task.id, evaluate(*entry.expression));
            continue;
        }
        if (std::exchange(entry.started, true)) {
            fail(ErrorCode::bad_request, "the id '{}' depends on itself", task.id);
        }
        tasks.push_back({task.id, true});
        list_leading_ids(*entry.expression, needed);
        for (; !needed.empty(); needed.pop_back()) tasks.push_back({needed.back()});
    }
    return values_.find(id)->second;
}

State Evaluator::Scope::evaluate(const State& expression) {
    if (expression.is_literal()) return expression;
    const Descent descent(evaluator_->depth_);
    if (const auto* form = as_form(expression)) return evaluate_form(form->first, form->second);
    if (const auto* items = expression.get<Tuple>()) {
        Tuple values;
        values.reserve(items->size());
        for (const State& item : *items) values.push_back(evaluate(item));
        return values;
    }
    Map values;
    for (const auto& [name, member] : expression.to_map()) values.emplace(name, evaluate(member));
    return values;
}

State Evaluator::Scope::evaluate_form(std::string_view subject, const State& arguments) {
    if (subject.starts_with('$')) {
        const std::string_view id = id_of(subject);
        State target = resolve(id);
        if (is_plain_id(subject, arguments)) return target;
        return evaluator_->call(std::move(target), *path_below(id, subject.substr(1)),
                                evaluate_arguments(arguments));
    }
    if (const auto flow = path_below(flow_class, subject)) return evaluate_flow(*flow, arguments);
    if (const auto verb = path_below(op_class, subject)) return define(*verb, arguments);
    return evaluator_->call_path(without_address(subject), evaluate_arguments(arguments));
}

Invocation Evaluator::Scope::evaluate_arguments(const State& arguments) {
    if (arguments.get<Map>() != nullptr) return {.verb = Verb::post, .body = evaluate(arguments)};
    const auto* items = arguments.get<Tuple>();
    if (items == nullptr) return {.key = arguments};
    switch (items->size()) {
        case 0: return {};
        case 1: return {.key = evaluate((*items)[0])};
        case 2: return {Verb::put, evaluate((*items)[0]), evaluate((*items)[1])};
        default:
            fail(ErrorCode::bad_request, "a call takes [key] or [key, value], not {}",
                 arguments.describe());
    }
}

State Evaluator::Scope::evaluate_flow(std::string_view name, const State& arguments) {
    if (name == "after") {
        const Tuple& parts = arguments.to_tuple(2);
        evaluate(parts[0]);
        return evaluate(parts[1]);
    }
    if (name == "if") {
        const Tuple& parts = arguments.to_tuple(3);
        return evaluate(parts[evaluate(parts[0]).to_number().to_bool() ? 1 : 2]);
    }
    if (name == "case") return evaluate_case(arguments.to_tuple(3));
    if (name == "while") return evaluate_while(arguments.to_tuple(3));
    if (name == "with") return capture(arguments.to_tuple(2));
    if (name == "op/delete") fail(ErrorCode::method_not_allowed, "nothing here takes DELETE");
    fail(ErrorCode::not_found, "there is no {}/{}", flow_class, name);
}

State Evaluator::Scope::evaluate_case(const Tuple& parts) {
    const State value = evaluate(parts[0]);
    const Tuple& choices = parts[1].to_tuple();
    const Tuple& results = parts[2].to_tuple(choices.size() + 1);
    std::size_t chosen = 0;
    while (chosen < choices.size() && !same_state(value, evaluate(choices[chosen]))) ++chosen;
    return evaluate(results[chosen]);
}

State Evaluator::Scope::evaluate_while(const Tuple& parts) {
    const State condition = evaluate(parts[0]);
    const State step = evaluate(parts[1]);
    Invocation loop{.verb = Verb::post, .body = evaluate(parts[2])};
    while (evaluator_->call(condition, "", loop).to_number().to_bool()) {
        check_job();
        loop.body = evaluator_->call(step, "", loop);
        settle(loop.body);
    }
    return loop.body;
}

Closure Evaluator::Scope::define(std::string_view verb, const State& definition) const {
    Closure op{.entries = definition};
    if (verb == "get" || verb == "put") {
        op.verb = verb == "get" ? Verb::get : Verb::put;
        const Tuple& parts = definition.to_tuple(verb == "get" ? 2 : 3);
        for (std::size_t i = 0; i + 1 < parts.size(); ++i) op.names.push_back(parts[i].to_text());
        op.entries = parts.back();
    } else if (verb != "post") {
        fail(ErrorCode::not_implemented, "an op is a get, a put or a post, not '{}'", verb);
    }
    if (const auto self = values_.find("self"); self != values_.end()) op.captured.insert(*self);
    return op;
}

State Evaluator::Scope::capture(const Tuple& parts) {
    Map captured;
    for (const State& reference : parts[0].to_tuple()) {
        const Map::value_type* form = as_form(reference);
        if (form == nullptr || !is_plain_id(form->first, form->second)) {
            fail(ErrorCode::bad_request, "a closure captures ids, not {}", reference.describe());
        }
        captured.emplace(id_of(form->first), resolve(id_of(form->first)));
    }
    const State defined = evaluate(parts[1]);
    if (defined.get<Closure>() == nullptr) {
        fail(ErrorCode::bad_request, "a closure needs an op, not {}", defined.describe());
    }
    Closure op = *defined.get<Closure>();
    op.captured.merge(captured);
    return op;
}

}  // namespace eindb::tinychain
