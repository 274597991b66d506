#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/value/value.h"

namespace eindb {

/// A call's arguments as they were written.
struct Arguments {
    std::vector<Value> positional;
    std::vector<std::pair<std::string, Value>> keywords{};
};

struct Parameter {
    enum class Kind : std::uint8_t { positional, variadic, keyword, other_keywords };

    /// The first is the one that `Call` knows.
    std::vector<std::string> names;
    Kind kind = Kind::positional;
    /// Python source text; empty if the parameter has no default.
    std::string default_text;
    Value default_value;

    /// Whether it is `*rest` or `**rest`.
    bool gathers() const { return kind == Kind::variadic || kind == Kind::other_keywords; }
};

/// The parsed form of `Operation::signature`.
class Signature {
public:
    /// Throws `internal` for a malformed one.
    explicit Signature(std::string_view text);
    explicit Signature(std::vector<Parameter> parameters) : parameters_(std::move(parameters)) {}

    const std::vector<Parameter>& parameters() const { return parameters_; }

    /// One value for each parameter, by Python's rules. Throws `type_error`.
    std::vector<std::pair<std::string_view, Value>> bind(Arguments arguments) const;

    /// With first names only: "x, axis=None, *, keepdims=False".
    std::string to_string() const;

private:
    /// Of the parameter that takes `keyword`, which may be `**rest`.
    std::size_t position_of(std::string_view keyword) const;

    std::vector<Parameter> parameters_;
};

}  // namespace eindb
