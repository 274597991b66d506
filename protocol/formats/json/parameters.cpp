#include "protocol/formats/json/parameters.h"

#include <map>

#include "core/exec/scratch.h"
#include "protocol/formats/json/reader.h"
#include "protocol/formats/json/syntax.h"

namespace eindb {
namespace json {
namespace {

/// With what the allocator adds, and a member's place in its dict. A tensor's elements are staged.
constexpr std::size_t bytes_per_value = 256;
constexpr std::size_t bytes_per_tensor = 2048;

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

Value tensor_parameter(std::string_view value, ParameterMemory& memory) {
    memory.add(bytes_per_tensor);
    MemorySource source(value);
    Input input(source);
    return read_json(input, {}, scratch()).values;
}

Value number_parameter(std::string_view value) {
    ValueBuffer number(std::nullopt, 1);
    parse_number(value.data(), end_of(value), number);
    return number.elements().item().cast(number.kinds().dtype());
}

Value parameter_value(std::string_view value, ParameterMemory& memory);

Value list_parameter(std::string_view array, ParameterMemory& memory) {
    std::vector<Value> items;
    for_each_item(array,
                  [&](std::string_view item) { items.push_back(parameter_value(item, memory)); });
    return Value::list(std::move(items));
}

/// Of members with one name, the last counts.
std::vector<std::pair<std::string, Value>> member_values(std::string_view object,
                                                         ParameterMemory& memory) {
    std::vector<std::pair<std::string, Value>> members;
    std::map<std::string, std::size_t> places;
    for_each_member(object, [&](const std::string& name, std::string_view value) {
        const auto [place, is_new] = places.emplace(name, members.size());
        if (is_new) members.emplace_back(name, Value());
        try {
            members[place->second].second = parameter_value(value, memory);
        } catch (const Error& error) {
            fail(error.code(), "parameter {}: {}", excerpt(name), error.what());
        }
    });
    return members;
}

Value parameter_value(std::string_view value, ParameterMemory& memory) {
    memory.add(bytes_per_value);
    if (value == "null") return {};
    if (value[0] == '"') return string_value(value, "a parameter");
    if (value[0] == '[')
        return is_numeric(value) ? tensor_parameter(value, memory) : list_parameter(value, memory);
    if (value[0] != '{') return number_parameter(value);
    bool has_data = false;
    for_each_member(value,
                    [&](const std::string& name, std::string_view) { has_data |= name == "data"; });
    return has_data ? tensor_parameter(value, memory) : Value::dict(member_values(value, memory));
}

}  // namespace
}  // namespace json

void ParameterMemory::add(std::size_t bytes) {
    // The first piece is free, so that ordinary parameters pass however busy the server is.
    constexpr std::size_t piece = std::size_t{1} << 20U;
    bytes_ += bytes;
    // The request's text may have the other half.
    if (const std::size_t limit = Reservation::capacity() / 2; bytes_ > limit) {
        fail(ErrorCode::too_large,
             "the parameters take more than {} bytes (a quarter of --memory); send tensors rather "
             "than long lists",
             limit);
    }
    if (bytes_ <= reservation_.bytes() + piece) return;
    reservation_.resize(bytes_, "reading the parameters");
}

std::optional<QueryEnvelope> decode_envelope(std::string_view body, ParameterMemory& memory) {
    const char* start = json::skip_space(body.data(), end_of(body));
    if (start == end_of(body) || *start != '{') return std::nullopt;
    const auto object = json::whole_document(body);
    if (!object) return std::nullopt;

    std::string_view query;
    std::string_view parameters = "null";
    std::optional<std::string> unknown;
    json::for_each_member(*object, [&](const std::string& name, std::string_view value) {
        if (name == "query") {
            query = value;
        } else if (name == "params") {
            parameters = value;
        } else if (!unknown) {
            unknown = name;
        }
    });
    if (!query.starts_with('"')) return std::nullopt;
    if (unknown) {
        fail(ErrorCode::bad_request, R"(unknown member {} beside "query" and "params")",
             excerpt(*unknown));
    }

    QueryEnvelope envelope{json::string_value(query, "\"query\""), {}};
    if (parameters.starts_with('{')) {
        envelope.parameters = json::member_values(parameters, memory);
    } else if (parameters != "null") {
        fail(ErrorCode::bad_request, "\"params\" must be an object, but is {}",
             excerpt(parameters));
    }
    return envelope;
}

std::vector<std::pair<std::string, Value>> decode_arguments(std::string_view body,
                                                            ParameterMemory& memory) {
    return json::member_values(json::whole_object(body), memory);
}

Value decode_parameter(std::string_view text, ParameterMemory& memory) {
    const auto value = json::whole_document(text);
    return value ? json::parameter_value(*value, memory) : Value(std::string(text));
}

}  // namespace eindb
