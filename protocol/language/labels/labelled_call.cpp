#include "protocol/language/labels/labelled_call.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/value/labels.h"
#include "protocol/language/labels/functions.h"

namespace eindb::language {
namespace {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

bool names_axes(std::string_view operation, std::string_view parameter) {
    return parameter.starts_with("axis") ||
           is_one_of(parameter, {"axes", "permutation", "source", "destination"}) ||
           (parameter == "more" && operation == "transpose");
}

/// The parameter whose axes `parameter` counts, if that is not the first.
std::string_view owner_of(std::string_view operation, std::string_view parameter) {
    if (parameter == "axisb") return "b";
    if (is_one_of(operation, {"compress", "apply_over_axes"})) return "a";
    if (operation == "apply_along_axis") return "arr";
    if (is_one_of(operation, {"_ufunc_reduce", "_ufunc_accumulate", "_ufunc_reduceat"}))
        return "array";
    return {};
}

bool has_text(const Value& value) {
    const auto* list = value.get<List>();
    return list != nullptr ? std::ranges::any_of(*list->items, has_text)
                           : value.get<std::string>() != nullptr;
}

bool has_labels(const Value& value) {
    const auto* list = value.get<List>();
    if (list == nullptr || !list->bulk.has_tensors) return value.labels() != nullptr;
    return std::ranges::any_of(*list->items,
                               [](const Value& item) { return item.labels() != nullptr; });
}

const Parameter* parameter_named(const Signature& signature, std::string_view keyword) {
    for (const Parameter& parameter : signature.parameters()) {
        if (std::ranges::find(parameter.names, keyword) != parameter.names.end()) return &parameter;
    }
    return nullptr;
}

const Parameter* parameter_at(const Signature& signature, std::size_t position) {
    for (const Parameter& parameter : signature.parameters()) {
        if (parameter.kind == Parameter::Kind::variadic) return &parameter;
        if (parameter.kind == Parameter::Kind::positional && position-- == 0) return &parameter;
    }
    return nullptr;
}

/// Unlike `Signature::bind`, this puts up with arguments that are missing or unknown.
const Value& argument_for(const Signature& signature, const Arguments& arguments,
                          std::string_view name) {
    static const Value none;
    const Parameter* wanted =
        name.empty() ? parameter_at(signature, 0) : parameter_named(signature, name);
    if (wanted == nullptr) return none;
    for (std::size_t i = 0; i < arguments.positional.size(); ++i) {
        if (parameter_at(signature, i) == wanted) return arguments.positional[i];
    }
    for (const auto& [keyword, value] : arguments.keywords) {
        if (parameter_named(signature, keyword) == wanted) return value;
    }
    return wanted->default_value;
}

/// Counts from the end, which stays right where an operation broadcasts `x` or takes its rows.
Value numbered(const Value& axes, const Value& x) {
    if (const auto* list = axes.get<List>()) {
        std::vector<Value> numbers;
        for (const Value& axis : *list->items) numbers.push_back(numbered(axis, x));
        return Value::tuple(std::move(numbers));
    }
    const auto* name = axes.get<std::string>();
    if (name == nullptr) return axes;
    const auto axis = static_cast<Index>(axis_named(x, *name));
    return Scalar::integer(axis - std::ssize(x.get<Expr>()->shape()));
}

}  // namespace

LabelledCall::LabelledCall(std::string_view operation, std::string_view family,
                           const Signature& signature, Arguments& arguments)
    : operation_(operation), family_(family), signature_(&signature) {
    resolve_names(arguments);
    const auto keyword_has_labels = [](const auto& keyword) { return has_labels(keyword.second); };
    if (!new_axis_.empty() || std::ranges::any_of(arguments.positional, has_labels) ||
        std::ranges::any_of(arguments.keywords, keyword_has_labels)) {
        arguments_ = arguments;
    }
}

void LabelledCall::resolve_names(Arguments& arguments) {
    const auto resolve = [&](const Parameter* parameter, Value& value) {
        if (parameter != nullptr && names_axes(operation_, parameter->names[0]) && has_text(value))
            value = resolved(value, parameter->names[0], arguments);
    };
    for (std::size_t i = 0; i < arguments.positional.size(); ++i) {
        resolve(parameter_at(*signature_, i), arguments.positional[i]);
    }
    for (auto& [keyword, value] : arguments.keywords) {
        if (keyword == "dim" && has_text(value) && parameter_named(*signature_, "axis") != nullptr)
            keyword = "axis";
        resolve(parameter_named(*signature_, keyword), value);
    }
}

Value LabelledCall::resolved(const Value& axes, std::string_view parameter,
                             const Arguments& arguments) {
    const auto argument = [&](std::string_view name) -> const Value& {
        return argument_for(*signature_, arguments, name);
    };
    const Value* owner = &argument(owner_of(operation_, parameter));
    if (const auto* parts = owner->get<List>(); parts != nullptr && has_labels(*owner)) {
        owner = &*std::ranges::find_if(*parts->items, has_labels);
    }
    if (is_one_of(operation_, {"stack", "expand_dims"})) {
        new_axis_ = axes.to_text();
        if (owner->labels() != nullptr &&
            std::ranges::count(owner->labels()->axes, new_axis_, &AxisLabel::name) > 0)
            fail(ErrorCode::bad_request, "{}: there is an axis named '{:.100}' already", operation_,
                 new_axis_);
        return Scalar::integer(0);
    }
    try {
        if (is_one_of(operation_, {"linspace", "logspace", "geomspace"}) || parameter == "axisc")
            fail(ErrorCode::type_error, "'{}' is the place of a new axis, so it must be a number",
                 parameter);
        if (operation_ != "tensordot") return numbered(axes, *owner);
        const auto* pair = axes.get<List>();
        const bool is_pair = pair != nullptr && pair->items->size() == 2;
        return Value::tuple({numbered(is_pair ? pair->items->front() : axes, argument("a")),
                             numbered(is_pair ? pair->items->back() : axes, argument("b"))});
    } catch (const Error& error) {
        if (operation_.starts_with('_')) throw;
        fail(error.code(), "{}: {}", operation_, error.what());
    }
}

const Value& LabelledCall::operator[](std::string_view parameter) const {
    return argument_for(*signature_, *arguments_, parameter);
}

const Value& LabelledCall::subject() const { return (*this)[owner_of(operation_, "axis")]; }

std::vector<Value> LabelledCall::all() const {
    std::vector<Value> values = arguments_->positional;
    for (const auto& keyword : arguments_->keywords) values.push_back(keyword.second);
    return values;
}

Value LabelledCall::label(Value result) const {
    // These label their results themselves.
    if (!arguments_ || family_ == "Labels") return result;
    if (const auto* x = result.get<Expr>()) return with_surviving_labels(*this, *x, 0);
    auto* list = result.get_mutable<List>();
    for (std::size_t i = 0; list != nullptr && i < list->items->size(); ++i) {
        if (const auto* x = (*list->items)[i].get<Expr>())
            list->exchange(i, with_surviving_labels(*this, *x, i));
    }
    return result;
}

}  // namespace eindb::language
