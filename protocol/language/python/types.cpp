#include "protocol/language/python/types.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "protocol/language/python/generator.h"
#include "protocol/language/python/items.h"
#include "protocol/language/python/numbers.h"
#include "protocol/language/python/symbols.h"

namespace eindb::language {
namespace {

struct DTypeFamily {
    std::string_view name;
    /// The `kind` of each dtype in it.
    std::string_view kinds;
};

constexpr auto dtype_families = std::to_array<DTypeFamily>({
    {"generic", "biufcMmU"},
    {"number", "iufc"},
    {"integer", "iu"},
    {"signedinteger", "i"},
    {"unsignedinteger", "u"},
    {"inexact", "fc"},
    {"floating", "f"},
    {"complexfloating", "c"},
});

const DTypeFamily* find_dtype_family(std::string_view name) {
    const auto* found = std::ranges::find(dtype_families, name, &DTypeFamily::name);
    return found == dtype_families.end() ? nullptr : found;
}

char kind_letter(DType dtype) {
    if (is_string(dtype)) return 'U';
    if (is_time(dtype)) return is_datetime(dtype) ? 'M' : 'm';
    if (is_integer(dtype)) return is_signed(dtype) ? 'i' : 'u';
    if (is_inexact(dtype)) return is_complex(dtype) ? 'c' : 'f';
    return 'b';
}

std::optional<Value> dtype_attribute(DType dtype, std::string_view name) {
    if (name == "name") return std::string(to_string(dtype));
    if (name == "itemsize" && is_string(dtype)) return Value();
    if (name == "itemsize") return Scalar::integer(static_cast<Index>(item_size(dtype)));
    if (name == "kind") return std::string(1, kind_letter(dtype));
    if (name == "type") return dtype;
    return std::nullopt;
}

std::optional<Value> slice_attribute(const Slice& slice, std::string_view name) {
    if (name != "start" && name != "stop" && name != "step") return std::nullopt;
    const auto& bound = name == "start" ? slice.start : name == "stop" ? slice.stop : slice.step;
    return bound ? Value(Scalar::integer(*bound)) : Value();
}

std::optional<Value> tuple_attribute(const List& tuple, std::string_view name) {
    const std::vector<std::string> none;
    const std::vector<std::string>& fields = tuple.fields ? *tuple.fields : none;
    if (name == "_fields") return Value::tuple({fields.begin(), fields.end()});
    const auto found = std::ranges::find(fields, name);
    if (found == fields.end()) return std::nullopt;
    return (*tuple.items)[static_cast<std::size_t>(found - fields.begin())];
}

}  // namespace

std::optional<Value> find_type(std::string_view name) {
    if (name != "ndarray" && find_dtype_family(name) == nullptr) return std::nullopt;
    return symbol(Symbol::Kind::type, name);
}

bool is_subdtype(DType dtype, const Value& type) {
    const std::string* name = symbol_name(type, Symbol::Kind::type);
    const DTypeFamily* family = name == nullptr ? nullptr : find_dtype_family(*name);
    if (family != nullptr) return family->kinds.find(kind_letter(dtype)) != std::string_view::npos;
    const DType other = type.to_dtype();
    return is_numeric(other) ? dtype == other : kind_letter(dtype) == kind_letter(other);
}

bool is_callable(const Value& value) {
    if (const auto* named = object_as<Symbol>(value)) return named->kind == Symbol::Kind::operation;
    return value.get<DType>() != nullptr ||
           (value.get<ObjectPtr>() != nullptr && object_as<Generator>(value) == nullptr &&
            object_as<LabelSlice>(value) == nullptr);
}

bool is_instance(const Value& value, const Value& type) {
    if (const auto* choices = type.get<List>()) {
        return std::ranges::any_of(*choices->items,
                                   [&](const Value& one) { return is_instance(value, one); });
    }
    const auto* list = value.get<List>();
    if (const std::string* name = symbol_name(type, Symbol::Kind::operation)) {
        if (*name == "list") return list != nullptr && !list->is_tuple;
        if (*name == "tuple") return list != nullptr && list->is_tuple;
        if (*name == "dict") return value.get<Dict>() != nullptr;
        if (*name == "slice")
            return value.get<Slice>() != nullptr || object_as<LabelSlice>(value) != nullptr;
        if (*name == "np.dtype") return value.get<DType>() != nullptr;
    }
    const auto* x = value.get<Expr>();
    if (const std::string* name = symbol_name(type, Symbol::Kind::type)) {
        if (*name == "ndarray") return x != nullptr;
        return x != nullptr && x->rank() == 0 && is_subdtype(x->dtype(), type);
    }
    // `int`, `float`, `complex`, `bool` and `str` are dtypes here.
    const auto* dtype = type.get<DType>();
    if (dtype == nullptr) fail(ErrorCode::type_error, "{} is not a type", type.describe());
    if (is_string(*dtype) && value.get<std::string>() != nullptr) return true;
    if (!is_numeric(*dtype)) return x != nullptr && x->rank() == 0 && is_subdtype(x->dtype(), type);
    if (*dtype == DType::int64 && as_integer(value)) return true;
    const auto* number = value.get<Scalar>();
    return number != nullptr && number->dtype() == *dtype;
}

std::optional<Value> plain_attribute(const Value& object, std::string_view name) {
    if (const auto* dtype = object.get<DType>()) return dtype_attribute(*dtype, name);
    if (const auto* slice = object.get<Slice>()) return slice_attribute(*slice, name);
    if (const auto* slice = object_as<LabelSlice>(object))
        return plain_attribute(slice->bounds, name);
    const auto* list = object.get<List>();
    return list != nullptr && list->is_tuple ? tuple_attribute(*list, name) : std::nullopt;
}

}  // namespace eindb::language
