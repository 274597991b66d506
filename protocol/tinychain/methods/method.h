#pragma once

// The tables of constructors, and of the methods of each kind of state.

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "core/registry/operation.h"
#include "protocol/tinychain/state/state.h"

namespace eindb::tinychain {

/// What a method may ask of the evaluator that runs it.
class Caller : public Environment {
public:
    /// Calls what `path` names within `subject`: itself, a member, or a method.
    virtual State call(State subject, std::string_view path, const Invocation& invocation) = 0;

protected:
    ~Caller() = default;
};

/// One call, with its arguments bound.
struct MethodCall {
    Caller& caller;
    /// Null for a constructor.
    const State& self;
    /// One for each parameter; null where an optional one was left out.
    std::vector<State> arguments;

    const State& operator[](std::size_t position) const { return arguments[position]; }
};

struct StateMethod {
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

using StateMethods = std::vector<StateMethod>;

/// Shared by numbers and tensors.
StateMethods arithmetic_methods();
StateMethods tensor_methods();
StateMethods tuple_methods();
StateMethods map_methods();
/// Those of every state.
StateMethods value_methods();
StateMethods constructors();

/// Both throw `not_found`, `method_not_allowed`, or `bad_request` for the wrong arguments.
State call_method(Caller& caller, const State& self, std::string_view name,
                  const Invocation& invocation);
State construct(Caller& caller, std::string_view path, const Invocation& invocation);

std::string_view verb_name(Verb verb);

}  // namespace eindb::tinychain
