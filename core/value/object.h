#pragma once

#include <string>
#include <vector>

#include "core/value/value.h"

namespace eindb {

/// A value that only the language can use, such as a function or a module. No reply holds one.
/// An operation calls a function that it was given through `Environment::call_back`.
class Object {
public:
    virtual ~Object() = default;

    /// For messages: "the function 'relu'".
    virtual std::string describe() const = 0;
    /// The values that it keeps alive.
    virtual Value contents() const { return {}; }
};

}  // namespace eindb
