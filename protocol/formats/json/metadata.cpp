#include "protocol/formats/json/metadata.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <utility>

#include "core/base/error.h"

namespace eindb {
namespace {

template <class T>
nlohmann::ordered_json or_null(const std::optional<T>& value) {
    return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

Value python_value(const nlohmann::ordered_json& json) {
    if (json.is_object()) {
        std::vector<std::pair<std::string, Value>> members;
        for (const auto& member : json.items()) {
            members.emplace_back(member.key(), python_value(member.value()));
        }
        return Value::dict(std::move(members));
    }
    if (json.is_array()) {
        std::vector<Value> items;
        items.reserve(json.size());
        for (const auto& item : json) items.push_back(python_value(item));
        return Value::list(std::move(items));
    }
    if (json.is_string()) return json.get<std::string>();
    if (json.is_boolean()) return Scalar::boolean(json.get<bool>());
    if (json.is_number_float()) return Scalar::floating(json.get<double>());
    if (json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX) {
        return Scalar::unsigned_integer(json.get<std::uint64_t>());
    }
    if (json.is_number()) return Scalar::integer(json.get<std::int64_t>());
    return {};
}

nlohmann::json json_number(const Scalar& number) {
    const DType dtype = number.dtype();
    if (dtype == DType::boolean) return number.to_bool();
    if (is_unsigned(dtype)) return number.to_uint64();
    if (is_integer(dtype)) return number.to_int64();
    if (is_float(dtype) && std::isfinite(number.real())) return number.real();
    fail(ErrorCode::type_error, "attrs are JSON, which cannot hold {}; use str()",
         to_string(number));
}

nlohmann::json json_of(const Value& value) {
    if (value.is_none()) return nullptr;
    if (const auto* text = value.get<std::string>()) return *text;
    if (const auto* number = value.get<Scalar>()) return json_number(*number);
    if (const auto* dict = value.get<Dict>()) {
        nlohmann::json members = nlohmann::json::object();
        for (const auto& [key, member] : *dict->members) members[key] = json_of(member);
        return members;
    }
    if (const auto* list = value.get<List>()) {
        nlohmann::json items = nlohmann::json::array();
        for (const Value& item : *list->items) items.push_back(json_of(item));
        return items;
    }
    const auto* x = value.get<Expr>();
    if (x != nullptr && x->rank() == 0 && is_numeric(x->dtype()))
        return json_number(value.to_scalar());
    fail(ErrorCode::type_error, "attrs are JSON, which cannot hold {}{}", value.describe(),
         x == nullptr    ? ""
         : x->rank() > 0 ? "; use .tolist()"
                         : "; use str()");
}

}  // namespace

nlohmann::ordered_json info_json(const TensorInfo& info) {
    const auto& [dtype, shape, layout] = info.type;
    nlohmann::ordered_json json;
    json["name"] = info.name;
    json["layout"] = to_string(layout);
    json["dtype"] = to_string(dtype);
    json["shape"] = shape;
    json["ndim"] = shape.size();
    json["size"] = or_null(try_element_count(shape));
    json["nbytes"] = or_null(is_string(dtype) ? std::nullopt : try_byte_count(dtype, shape));
    json["stored_bytes"] = or_null(info.stored_bytes);
    json["chunks"] = or_null(info.chunks);
    json["compression"] = to_string(info.compression);
    json["chain"] = to_string(info.chain);
    json["version"] = info.version;
    json["commit"] = or_null(info.commit);
    // The attrs are sorted already, and parsing them in order takes quadratic time.
    json["attrs"] = nlohmann::ordered_json(nlohmann::json::parse(info.attrs));
    json["dims"] = or_null(info.dims);
    if (layout == Layout::sparse) json["nnz"] = or_null(info.nnz);
    return json;
}

Value info_value(const TensorInfo& info) { return python_value(info_json(info)); }

Value attrs_value(const std::string& attrs) {
    return python_value(nlohmann::ordered_json(nlohmann::json::parse(attrs)));
}

std::string attrs_json(const Value& attrs) {
    if (attrs.get<Dict>() == nullptr) {
        fail(ErrorCode::type_error, "attrs must be a dict, not {}", attrs.describe());
    }
    return json_of(attrs).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::vector<std::string> column_names(const TensorInfo& info,
                                      const std::vector<Subscript>& subscripts) {
    std::vector<std::string> names = written_column_names(info, subscripts);
    if (names.empty()) return names;
    const IndexMap map = IndexMap::subscripted(info.type.shape, subscripts);
    const bool is_table = map.shape.size() == (map.input_axes[1].follows ? 2 : 1);
    return is_table ? names : std::vector<std::string>();
}

std::vector<std::string> written_column_names(const TensorInfo& info,
                                              const std::vector<Subscript>& subscripts) {
    const Shape& shape = info.type.shape;
    if (shape.size() != 2 || info.attrs.find("\"columns\"") == std::string::npos) return {};
    const nlohmann::json attrs = nlohmann::json::parse(info.attrs);
    const auto names = attrs.find("columns");
    if (names == attrs.end() || !names->is_array() || std::ssize(*names) != shape[1]) return {};

    const IndexMap map = IndexMap::subscripted(shape, subscripts);
    const IndexMap::InputAxis& column = map.input_axes[1];
    if (column.follows && *column.follows + 1 != map.shape.size()) return {};

    std::vector<std::string> selected;
    for (Index i = 0; i < (column.follows ? map.shape.back() : 1); ++i) {
        const nlohmann::json& name = (*names)[column.offset + i * column.step];
        selected.push_back(name.is_string() ? name.get<std::string>() : name.dump());
    }
    return selected;
}

}  // namespace eindb
