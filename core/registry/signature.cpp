#include "core/registry/signature.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/parse_number.h"
#include "core/registry/registry.h"

namespace eindb {
namespace {

std::vector<std::string> split_signature(std::string_view text, std::string_view separator) {
    std::vector<std::string> parts;
    while (!text.empty()) {
        std::size_t end = std::min(text.find(separator), text.size());
        // A tuple has commas of its own.
        if (text.find('(') < end) {
            end = std::min(text.find(separator, text.find(')')), text.size());
        }
        parts.emplace_back(text.substr(0, end));
        text.remove_prefix(std::min(end + separator.size(), text.size()));
    }
    return parts;
}

Value parse_default(std::string_view text) {
    if (text == "None") return {};
    if (text == "True" || text == "False") return Scalar::boolean(text == "True");
    if (text == "[]") return Value::list({});
    if (text.starts_with('(')) {
        std::vector<Value> items;
        for (const std::string& item : split_signature(text.substr(1, text.size() - 2), ", ")) {
            items.push_back(parse_default(item));
        }
        return Value::tuple(std::move(items));
    }
    if (text.starts_with('\'') || text.starts_with('"')) {
        return std::string(text.substr(1, text.size() - 2));
    }
    if (const auto integer = parse_number<std::int64_t>(text)) return Scalar::integer(*integer);
    if (const auto real = parse_number<double>(text)) return Scalar::floating(*real);
    if (const auto dtype = find_dtype(text)) return *dtype;
    fail(ErrorCode::internal, "internal error: a signature has the unreadable default {}", text);
}

}  // namespace

Signature::Signature(std::string_view text) {
    auto kind = Parameter::Kind::positional;
    for (const std::string& part : split_signature(text, ", ")) {
        if (part.starts_with("**")) {
            parameters_.push_back(
                {.names = {part.substr(2)}, .kind = Parameter::Kind::other_keywords});
            continue;
        }
        if (part.starts_with('*')) {
            ensure(kind == Parameter::Kind::positional, "a signature has at most one *");
            if (part.size() > 1) {
                parameters_.push_back(
                    {.names = {part.substr(1)}, .kind = Parameter::Kind::variadic});
            }
            kind = Parameter::Kind::keyword;
            continue;
        }
        const std::size_t equals = part.find('=');
        Parameter parameter{.names = split_signature(part.substr(0, equals), "|"), .kind = kind};
        ensure(!parameter.names.empty(), "every parameter has a name");
        if (equals != std::string::npos) {
            parameter.default_text = part.substr(equals + 1);
            parameter.default_value = parse_default(parameter.default_text);
        }
        parameters_.push_back(std::move(parameter));
    }
}

std::size_t Signature::position_of(std::string_view keyword) const {
    for (std::size_t position = 0; position < parameters_.size(); ++position) {
        if (parameters_[position].kind == Parameter::Kind::variadic) continue;
        if (parameters_[position].kind == Parameter::Kind::other_keywords) return position;
        const std::vector<std::string>& names = parameters_[position].names;
        if (std::find(names.begin(), names.end(), keyword) != names.end()) return position;
    }
    std::vector<std::string> known;
    for (const Parameter& parameter : parameters_) {
        if (parameter.kind == Parameter::Kind::variadic) continue;
        known.insert(known.end(), parameter.names.begin(), parameter.names.end());
    }
    fail(ErrorCode::type_error, "'{}' is not among its parameters ({}){}", keyword, to_string(),
         suggestion(keyword, known));
}

std::vector<std::pair<std::string_view, Value>> Signature::bind(Arguments arguments) const {
    std::vector<std::optional<Value>> given(parameters_.size());
    auto next = arguments.positional.begin();
    const auto end = arguments.positional.end();
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
        if (parameters_[i].kind == Parameter::Kind::variadic) {
            given[i] = Value::tuple({std::make_move_iterator(next), std::make_move_iterator(end)});
            next = end;
        } else if (parameters_[i].kind == Parameter::Kind::other_keywords) {
            given[i] = Value::dict({});
        } else if (parameters_[i].kind == Parameter::Kind::positional && next != end) {
            given[i] = std::move(*next++);
        }
    }
    if (next != end) {
        fail(ErrorCode::type_error, "{} positional arguments are too many for ({})",
             arguments.positional.size(), to_string());
    }
    for (auto& [keyword, value] : arguments.keywords) {
        const std::size_t position = position_of(keyword);
        std::optional<Value>& slot = given[position];
        Dict* rest = parameters_[position].gathers() ? slot->get_mutable<Dict>() : nullptr;
        if (rest != nullptr ? rest->find(keyword) != nullptr : slot.has_value()) {
            fail(ErrorCode::type_error, "'{}' is given twice", keyword);
        }
        if (rest != nullptr) {
            rest->exchange(keyword, std::move(value));
        } else {
            slot = std::move(value);
        }
    }

    std::vector<std::pair<std::string_view, Value>> bound;
    bound.reserve(parameters_.size());
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
        const Parameter& parameter = parameters_[i];
        if (!given[i] && parameter.default_text.empty()) {
            fail(ErrorCode::type_error, "'{}' is missing; the parameters are ({})",
                 parameter.names[0], to_string());
        }
        bound.emplace_back(parameter.names[0],
                           std::move(given[i]).value_or(parameter.default_value));
    }
    return bound;
}

std::string Signature::to_string() const {
    std::string text;
    auto previous = Parameter::Kind::positional;
    for (const Parameter& parameter : parameters_) {
        if (!text.empty()) text += ", ";
        if (parameter.kind == Parameter::Kind::other_keywords) {
            text += "**";
        } else if (parameter.kind != previous && previous == Parameter::Kind::positional) {
            text += parameter.kind == Parameter::Kind::variadic ? "*" : "*, ";
        }
        text += parameter.names[0];
        if (!parameter.default_text.empty()) text += "=" + parameter.default_text;
        previous = parameter.kind;
    }
    return text;
}

}  // namespace eindb
