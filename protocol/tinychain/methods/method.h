#pragma once

// The tables of constructors, and of the methods of each kind of state.

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "protocol/tinychain/evaluator.h"

namespace eindb::tinychain {

/// One call, with its arguments bound.
struct MethodCall {
    Evaluator& evaluator;
    /// Null for a constructor.
    const State& self;
    /// One for each parameter; null where an optional one was left out.
    std::vector<State> arguments;

    const State& operator[](std::size_t position) const { return arguments[position]; }
};

struct Method {
    /// A GET gives its key to the first parameter, a PUT its key and value to the first two, and a
    /// POST names them.
    enum class Takes : std::uint8_t { get, put, post, get_or_post };

    /// Empty for a call on the state itself. A constructor's is its path.
    std::string name;
    Takes takes = Takes::get;
    /// An optional one ends in '?'.
    std::vector<std::string_view> parameters;
    std::function<State(const MethodCall&)> run;
};

using Methods = std::vector<Method>;

/// Shared by numbers and tensors.
Methods arithmetic_methods();
Methods tensor_methods();
Methods tuple_methods();
Methods map_methods();
/// Those of every state.
Methods value_methods();
Methods constructors();

/// Both throw `not_found`, `method_not_allowed`, or `bad_request` for the wrong arguments.
State call_method(Evaluator& evaluator, const State& self, std::string_view name,
                  const Invocation& invocation);
State construct(Evaluator& evaluator, std::string_view path, const Invocation& invocation);

std::string_view verb_name(Verb verb);

}  // namespace eindb::tinychain
