#include "protocol/formats/json/parameters.h"

#include <map>

#include "protocol/formats/json/reader.h"
#include "protocol/formats/json/syntax.h"

namespace eindb {
namespace json {
namespace {

/// The one value that `text` holds, if it is valid JSON.
std::optional<std::string_view> whole_document(std::string_view text) {
    try {
        const std::string_view value =
            any_value(skip_space(text.data(), end_of(text)), end_of(text));
        if (skip_space(end_of(value), end_of(text)) != end_of(text)) return std::nullopt;
        return value;
    } catch (const Misread&) {
        return std::nullopt;
    }
}

/// Whether an array holds only numbers, at any depth.
bool is_numeric(std::string_view array) {
    if (array.find('{') != std::string_view::npos) return false;
    for (auto quote = array.find('"'); quote != std::string_view::npos; quote = array.find('"')) {
        const std::string_view string = any_value(array.data() + quote, end_of(array));
        if (string != "\"NaN\"" && string != "\"Infinity\"" && string != "\"-Infinity\"")
            return false;
        array.remove_prefix(quote + string.size());
    }
    return true;
}

Value tensor_parameter(std::string_view value) {
    MemorySource source(value);
    Input input(source);
    return read_json(input, {}, scratch()).values;
}

Value number_parameter(std::string_view value) {
    ValueBuffer number(std::nullopt, 1);
    parse_number(value.data(), end_of(value), number);
    return number.elements().item().cast(number.kinds().dtype());
}

Value parameter_value(std::string_view value);

Value list_parameter(std::string_view array) {
    std::vector<Value> items;
    for_each_item(array, [&](std::string_view item) { items.push_back(parameter_value(item)); });
    return Value::list(std::move(items));
}

/// Of members with one name, the last counts.
std::vector<std::pair<std::string, Value>> member_values(std::string_view object) {
    std::vector<std::pair<std::string, Value>> members;
    std::map<std::string, std::size_t> places;
    for_each_member(object, [&](const std::string& name, std::string_view value) {
        const auto [place, is_new] = places.emplace(name, members.size());
        if (is_new) members.emplace_back(name, Value());
        try {
            members[place->second].second = parameter_value(value);
        } catch (const Error& error) {
            fail(error.code(), "parameter {}: {}", excerpt(name), error.what());
        }
    });
    return members;
}

Value parameter_value(std::string_view value) {
    if (value == "null") return {};
    if (value[0] == '"') return string_value(value, "a parameter");
    if (value[0] == '[') return is_numeric(value) ? tensor_parameter(value) : list_parameter(value);
    if (value[0] != '{') return number_parameter(value);
    bool has_data = false;
    for_each_member(value,
                    [&](const std::string& name, std::string_view) { has_data |= name == "data"; });
    return has_data ? tensor_parameter(value) : Value::dict(member_values(value));
}

}  // namespace
}  // namespace json

std::optional<QueryEnvelope> decode_envelope(std::string_view body) {
    const char* start = json::skip_space(body.data(), end_of(body));
    if (start == end_of(body) || *start != '{') return std::nullopt;
    const auto object = json::whole_document(body);
    if (!object) return std::nullopt;

    std::map<std::string, std::string_view> members;
    json::for_each_member(
        *object, [&](const std::string& name, std::string_view value) { members[name] = value; });
    if (!members["query"].starts_with('"')) return std::nullopt;

    QueryEnvelope envelope{json::string_value(members["query"], "\"query\""), {}};
    for (const auto& [name, value] : members) {
        if (name == "params" && value.starts_with('{')) {
            envelope.parameters = json::member_values(value);
        } else if (name == "params" && value != "null") {
            fail(ErrorCode::bad_request, "\"params\" must be an object, but is {}", excerpt(value));
        } else if (name != "params" && name != "query") {
            fail(ErrorCode::bad_request, R"(unknown member {} beside "query" and "params")",
                 excerpt(name));
        }
    }
    return envelope;
}

Value decode_parameter(std::string_view text) {
    const auto value = json::whole_document(text);
    return value ? json::parameter_value(*value) : Value(std::string(text));
}

}  // namespace eindb
