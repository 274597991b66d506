#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/shape.h"

namespace eindb::server {

/// A query parameter that a route takes.
struct UrlParameter {
    enum class Kind : std::uint8_t {
        text,     ///< Anything, even nothing.
        word,     ///< Text that is not empty, as an unset shell variable would be.
        flag,     ///< true or false; its name alone means true.
        natural,  ///< A whole number from 0 to 2^63 - 1.
        number,
        shape,
    };

    std::string_view name;
    Kind kind;
    std::string_view description;
    /// Typical values, with spaces between, for the API's description.
    std::string_view examples{};
};

using UrlParameters = std::vector<const UrlParameter*>;

inline UrlParameters operator+(UrlParameters some, const UrlParameters& more) {
    some.insert(some.end(), more.begin(), more.end());
    return some;
}

/// The query parameters of one request, checked against those that its route takes.
class UrlArguments {
public:
    UrlArguments() = default;
    /// Throws `bad_request`, naming the parameter, if one is unknown, repeated or malformed.
    UrlArguments(std::string_view query, const UrlParameters& accepted);

    bool has(const UrlParameter& parameter) const { return text(parameter).has_value(); }

    // Each is empty if the parameter was not given.
    std::optional<std::string> text(const UrlParameter& parameter) const;
    std::optional<bool> flag(const UrlParameter& parameter) const;
    std::optional<Index> natural(const UrlParameter& parameter) const;
    std::optional<double> number(const UrlParameter& parameter) const;
    std::optional<Shape> shape(const UrlParameter& parameter) const;

    /// The result of `parse` on the parameter's text.
    template <class Parse>
    auto parsed(const UrlParameter& parameter, Parse parse) const {
        const auto given = text(parameter);
        return given ? std::optional(parse(*given)) : std::nullopt;
    }

    bool is_on(const UrlParameter& parameter) const { return flag(parameter).value_or(false); }

    /// Throws `bad_request` if more than one of these was given.
    void allow_one_of(const UrlParameters& rivals) const;

private:
    void check(const UrlParameter& parameter) const;

    std::vector<std::pair<const UrlParameter*, std::string>> values_;
};

}  // namespace eindb::server
