#include "server/request/url_parameter.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/parse_number.h"
#include "server/base/text.h"
#include "server/base/url.h"

namespace eindb::server {
namespace {

[[noreturn]] void refuse_value(const UrlParameter& parameter, std::string_view text,
                               std::string_view expected) {
    fail(ErrorCode::bad_request, "the parameter '{}' must be {}, not '{}'", parameter.name,
         expected, text);
}

const UrlParameter& find_parameter(std::string_view name, const UrlParameters& accepted) {
    for (const UrlParameter* parameter : accepted) {
        if (parameter->name == name) return *parameter;
    }
    std::string names;
    for (const UrlParameter* parameter : accepted) {
        names.append(names.empty() ? "" : ", ").append(parameter->name);
    }
    fail(ErrorCode::bad_request, "unknown query parameter '{}'; this route takes {}", name,
         names.empty() ? "none" : names);
}

/// "2,3", "(2, 3)", "[2,3]" or "(2,)"; "()" and "" have rank 0.
std::optional<Shape> parse_extents(std::string_view text) {
    text = trim(text);
    if ((text.starts_with('(') && text.ends_with(')')) ||
        (text.starts_with('[') && text.ends_with(']'))) {
        text = trim(text.substr(1, text.size() - 2));
    }
    if (text.size() > 1 && text.ends_with(',')) text.remove_suffix(1);

    Shape shape;
    for (const std::string_view piece : split(text, ',')) {
        const auto extent = parse_number<Index>(trim(piece));
        if (!extent || *extent < 0) return std::nullopt;
        shape.push_back(*extent);
    }
    return shape;
}

}  // namespace

UrlArguments::UrlArguments(std::string_view query, const UrlParameters& accepted) {
    for (const QueryItem& item : parse_query(query)) {
        const UrlParameter& parameter = find_parameter(item.name, accepted);
        if (has(parameter)) {
            fail(ErrorCode::bad_request, "the parameter '{}' is given twice", parameter.name);
        }
        const bool is_flag = parameter.kind == UrlParameter::Kind::flag;
        values_.emplace_back(&parameter, item.value.value_or(is_flag ? "true" : ""));
        check(parameter);
    }
}

void UrlArguments::check(const UrlParameter& parameter) const {
    using Kind = UrlParameter::Kind;
    if (parameter.kind != Kind::text && parameter.kind != Kind::shape && text(parameter) == "") {
        fail(ErrorCode::bad_request, "the parameter '{}' is empty; give it a value or leave it out",
             parameter.name);
    }
    switch (parameter.kind) {
        case Kind::text:
        case Kind::word: break;
        case Kind::flag: flag(parameter); break;
        case Kind::natural: natural(parameter); break;
        case Kind::number: number(parameter); break;
        case Kind::shape: shape(parameter); break;
    }
}

std::optional<std::string> UrlArguments::text(const UrlParameter& parameter) const {
    for (const auto& [given, value] : values_) {
        if (given == &parameter) return value;
    }
    return std::nullopt;
}

std::optional<bool> UrlArguments::flag(const UrlParameter& parameter) const {
    return parsed(parameter, [&](std::string_view text) {
        if (text == "1" || equals_ignoring_case(text, "true")) return true;
        if (text == "0" || equals_ignoring_case(text, "false")) return false;
        refuse_value(parameter, text, "true or false");
    });
}

std::optional<Index> UrlArguments::natural(const UrlParameter& parameter) const {
    return parsed(parameter, [&](std::string_view text) {
        const auto value = parse_number<Index>(text);
        if (!value || *value < 0) refuse_value(parameter, text, "a whole number from 0 up");
        return *value;
    });
}

std::optional<double> UrlArguments::number(const UrlParameter& parameter) const {
    return parsed(parameter, [&](std::string text) {
        // The plus of "1e+06" arrives as a space.
        std::replace(text.begin(), text.end(), ' ', '+');
        const auto value = parse_number<double>(text);
        if (!value || !std::isfinite(*value)) refuse_value(parameter, text, "a finite number");
        return *value;
    });
}

std::optional<Shape> UrlArguments::shape(const UrlParameter& parameter) const {
    return parsed(parameter, [&](std::string_view text) {
        const auto extents = parse_extents(text);
        if (!extents) refuse_value(parameter, text, "whole numbers from 0 up, as in 2,3");
        validate_shape(*extents);
        return *extents;
    });
}

void UrlArguments::allow_one_of(const UrlParameters& rivals) const {
    const UrlParameter* first = nullptr;
    for (const UrlParameter* rival : rivals) {
        if (!has(*rival)) continue;
        if (first != nullptr) {
            fail(ErrorCode::bad_request, "give '{}' or '{}', not both", first->name, rival->name);
        }
        first = rival;
    }
}

}  // namespace eindb::server
