#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/registry/operation.h"
#include "core/registry/signature.h"

namespace eindb {

/// An operation that is ready to be called.
struct Function {
    Operation operation;
    Signature signature;
    std::string family;

    /// Binds the arguments and runs it. The messages of its errors begin with its name.
    Value operator()(Arguments arguments, Environment& environment) const;
};

/// Finds operations by name. It is immutable, so any thread may use it.
class Registry {
public:
    /// Throws `internal` if a name is taken twice.
    explicit Registry(std::vector<Family> families);
    Registry(Registry base, std::vector<Function> more);

    const std::vector<Function>& functions() const { return functions_; }

    /// By name or alias, with or without a NumPy prefix; null if there is none, or if NumPy
    /// means something else by it.
    const Function* find(std::string_view name) const;
    /// As `find`, but throws `bad_request`, suggesting the nearest name.
    const Function& at(std::string_view name) const;

    /// Every name and alias, in order.
    std::vector<std::string> names() const;

private:
    void add(Function function);

    std::vector<Function> functions_;
    std::map<std::string, std::size_t, std::less<>> positions_;
};

/// The engine's operations on tensors: `registry().at("sum")({.positional = {x}}, environment)`.
const Registry& registry();

/// Throws `bad_request`, with the advice below.
[[noreturn]] void fail_no_operation(std::string_view name,
                                    const std::vector<std::string>& candidates);

/// For an unknown operation: that NumPy has it and we lack it, or else a `suggestion`. What is
/// nearest to a real name, as `std` is to `svd`, would only mislead.
std::string operation_advice(std::string_view name, const std::vector<std::string>& candidates);

/// "; did you mean 'x'?" for the candidate nearest to `name`, or "" if none is near.
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace eindb
