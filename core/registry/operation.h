#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/value/value.h"

namespace eindb {

/// What operations may ask of the program that calls them.
class Environment {
public:
    /// A new seed on each call, in a sequence that repeats when the request is rerun.
    virtual std::uint64_t next_seed() = 0;
    /// Restarts that sequence, which then follows from `seed` alone.
    virtual void reseed(std::uint64_t seed) = 0;
    /// Calls a function that was given as an argument. Throws `type_error` for any other value.
    virtual Value call_back(const Value& function, std::vector<Value> arguments);

protected:
    ~Environment() = default;
};

/// A call's arguments, bound to the parameters of its signature, with the defaults filled in.
class Call {
public:
    Call(std::vector<std::pair<std::string_view, Value>> arguments, Environment& environment)
        : arguments_(std::move(arguments)), environment_(&environment) {}

    /// By the parameter's first name. A `*rest` parameter is a tuple.
    const Value& operator[](std::string_view parameter) const;
    const Value& operator[](std::size_t position) const { return arguments_[position].second; }

    Expr tensor(std::string_view parameter) const { return (*this)[parameter].to_tensor(); }
    /// The parameter as one checked axis of a tensor of this rank.
    std::size_t axis(std::string_view parameter, std::size_t rank) const;
    /// The parameter as checked axes; None means all of them.
    Axes axes(std::string_view parameter, std::size_t rank) const;
    /// The `dtype` parameter; empty if it is None.
    std::optional<DType> dtype() const;

    Environment& environment() const { return *environment_; }

private:
    std::vector<std::pair<std::string_view, Value>> arguments_;
    Environment* environment_;
};

/// What kind of value an operation gives, which tells a client whether it can stay lazy.
enum class Gives : std::uint8_t {
    tensor,
    several,  ///< A tuple of tensors, named or not; or for some arguments just one.
    pieces,   ///< A list of tensors.
    other,    ///< A Python value, such as a number, a string or a shape.
};

/// One entry of the registry. The interpreter, `/v1/operations`, the reference in the docs and the
/// generic tests all read it.
struct Operation {
    /// "sum", "Dense.zeros". A name such as "np.split" or "np.linalg.norm" gives that spelling a
    /// meaning of its own; otherwise NumPy's prefixes are ignored.
    std::string name;
    std::vector<std::string> aliases{};
    /// Python's syntax, with `|` between the names of one parameter:
    /// "x|a, axis|axes=None, *, keepdims=False" or "subscripts, *operands". Defaults are None,
    /// True, False, numbers, quoted strings, dtypes, `[]`, and tuples of those. If the first
    /// parameter is `x` or `a`, the Python client's tensors have the operation as a method too.
    std::string signature;
    /// One sentence.
    std::string summary;
    /// Whether `x.name` without parentheses calls it.
    bool is_property = false;
    /// Whether `grad` passes through it. A test checks each such entry by finite differences.
    bool differentiable = false;
    Gives gives = Gives::tensor;
    std::function<Value(const Call&)> run;
};

/// `Operation::aliases` from a definition's fixed list, whose unused places are empty.
std::vector<std::string> aliases_of(std::span<const std::string_view> names);

/// The operations of one heading in the reference.
struct Family {
    std::string title;
    std::vector<Operation> operations;
};

}  // namespace eindb
