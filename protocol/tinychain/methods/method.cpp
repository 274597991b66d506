#include "protocol/tinychain/methods/method.h"

#include <algorithm>
#include <array>

#include "protocol/tinychain/state/names.h"

namespace eindb::tinychain {
namespace {

bool takes_verb(const StateMethod& method, Verb verb) {
    switch (method.takes) {
        case StateMethod::Takes::get: return verb == Verb::get;
        case StateMethod::Takes::put: return verb == Verb::put;
        case StateMethod::Takes::post: return verb == Verb::post;
        case StateMethod::Takes::get_or_post: break;
    }
    return verb != Verb::put;
}

std::vector<State> bind_arguments(const StateMethod& method, const Invocation& invocation) {
    if (invocation.verb != Verb::post) {
        if (method.parameters.empty() && !invocation.key.is_none()) {
            fail(ErrorCode::bad_request, "expected no key, but got {}", invocation.key.describe());
        }
        std::vector<State> arguments{invocation.key, invocation.body};
        arguments.resize(method.parameters.size());
        return arguments;
    }
    Map unbound = invocation.body.to_map();
    std::vector<State> arguments;
    for (const std::string_view parameter : method.parameters) {
        const std::string name(parameter.substr(0, parameter.find('?')));
        const auto given = unbound.extract(name);
        if (given.empty() && !parameter.ends_with('?')) {
            fail(ErrorCode::bad_request, "the parameter '{}' is missing", name);
        }
        arguments.push_back(given.empty() ? State() : given.mapped());
    }
    if (!unbound.empty()) {
        fail(ErrorCode::bad_request, "there is no parameter '{}'", unbound.begin()->first);
    }
    return arguments;
}

/// Null if no method has the name. Throws if none of those that have it takes the verb.
const StateMethod* find_method(const StateMethods& methods, std::string_view name, Verb verb) {
    bool is_known = false;
    for (const StateMethod& method : methods) {
        if (method.name != name) continue;
        if (takes_verb(method, verb)) return &method;
        is_known = true;
    }
    if (!is_known) return nullptr;
    fail(ErrorCode::method_not_allowed, "{} does not take {}", name.empty() ? "the subject" : name,
         verb_name(verb));
}

State run_method(const StateMethod& method, Caller& caller, const State& self,
                 const Invocation& invocation) {
    const bool calls_ops = std::count(method.parameters.begin(), method.parameters.end(), "op") > 0;
    try {
        return method.run({caller, self, bind_arguments(method, invocation)});
    } catch (const Error& error) {
        if (method.name.empty() || calls_ops) throw;
        throw Error(error.code(), fmt::format("{}: {}", method.name, error.what()));
    }
}

StateMethods joined_methods(std::initializer_list<StateMethods> tables) {
    StateMethods all;
    for (const StateMethods& table : tables) all.insert(all.end(), table.begin(), table.end());
    return all;
}

const StateMethods& methods_of(const State& self) {
    static const StateMethods of_values = value_methods();
    static const StateMethods of_numbers = joined_methods({arithmetic_methods(), of_values});
    static const StateMethods of_tensors = joined_methods({tensor_methods(), of_numbers});
    static const StateMethods of_tuples = joined_methods({tuple_methods(), of_values});
    static const StateMethods of_maps = joined_methods({map_methods(), of_values});
    if (self.tensor() != nullptr) return of_tensors;
    if (self.get<Scalar>() != nullptr) return of_numbers;
    if (self.get<Tuple>() != nullptr) return of_tuples;
    return self.get<Map>() != nullptr ? of_maps : of_values;
}

/// A number's class names a dtype when it is given `{}`, and otherwise converts.
State call_number_class(DType dtype, const Invocation& invocation) {
    if (invocation.verb == Verb::post) {
        return invocation.body.get<Map>() != nullptr && invocation.body.to_map().empty()
                   ? State(dtype)
                   : invocation.body.to_number().cast(dtype);
    }
    const State value =
        invocation.verb == Verb::put ? Tuple{invocation.key, invocation.body} : invocation.key;
    if (!is_complex(dtype) || value.get<Tuple>() == nullptr) return value.to_number().cast(dtype);
    const Tuple& parts = value.to_tuple(2);
    return Scalar::complex(parts[0].to_number().real(), parts[1].to_number().real()).cast(dtype);
}

/// The client sometimes wraps a state in a class that says nothing more about it.
bool is_wrapper_class(std::string_view path) {
    constexpr auto classes = std::to_array<std::string_view>(
        {"/state", "/state/map", "/state/tuple", "/state/object/class", "/state/scalar",
         "/state/scalar/value", "/state/scalar/value/string", number_class, tensor_class});
    return std::find(classes.begin(), classes.end(), path) != classes.end();
}

}  // namespace

State call_method(Caller& caller, const State& self, std::string_view name,
                  const Invocation& invocation) {
    if (const StateMethod* method = find_method(methods_of(self), name, invocation.verb)) {
        return run_method(*method, caller, self, invocation);
    }
    if (name.empty()) fail(ErrorCode::method_not_allowed, "cannot call {}", self.describe());
    fail(ErrorCode::not_found, "{} has no '{}'", self.describe(), name);
}

State construct(Caller& caller, std::string_view path, const Invocation& invocation) {
    static const StateMethods table = constructors();
    if (const auto dtype = find_number_class(path)) return call_number_class(*dtype, invocation);
    if (is_wrapper_class(path)) {
        return invocation.verb == Verb::post ? invocation.body : invocation.key;
    }
    if (const StateMethod* method = find_method(table, path, invocation.verb)) {
        return run_method(*method, caller, {}, invocation);
    }
    fail(ErrorCode::not_found, "there is no {}", path);
}

std::string_view verb_name(Verb verb) {
    return verb == Verb::get ? "GET" : verb == Verb::put ? "PUT" : "POST";
}

}  // namespace eindb::tinychain
