#include "protocol/language/labels/functions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/axes.h"
#include "core/base/error.h"
#include "core/value/labels.h"
#include "protocol/formats/json/metadata.h"

namespace eindb::language {
namespace {

Value run_dims(const Call& call) {
    std::vector<Value> names;
    for (const AxisLabel& axis : labels_of(call["tensor"]).axes) {
        names.push_back(axis.name.empty() ? Value() : Value(axis.name));
    }
    const bool has_none = !names.empty() && std::ranges::all_of(names, &Value::is_none);
    return has_none ? Value() : Value::tuple(std::move(names));
}

Value run_attrs(const Call& call) {
    const Labels labels = labels_of(call["tensor"]);
    if (labels.attrs == nullptr) return Value::dict({});
    auto members = *attrs_value(*labels.attrs).get<Dict>()->members;
    // They are the names of a table's columns as it was stored.
    std::erase_if(members,
                  [&](auto& one) { return labels.is_rearranged && one.first == "columns"; });
    return Value::dict(std::move(members));
}

/// A vector is its own coordinate, as in xarray.
std::optional<Value> labelled_values(const AxisLabel& label) {
    const std::optional<Expr> values = coordinate_values(label.coordinate);
    if (!values) return std::nullopt;
    return labelled(*values, {.axes = std::vector(values->rank(), label)});
}

Value run_coords(const Call& call) {
    const Labels labels = labels_of(call["tensor"]);
    Value found = Value::dict({});
    for (const AxisLabel& label : joined(labels.axes, labels.points)) {
        try {
            if (auto values = labelled_values(label))
                found.get_mutable<Dict>()->exchange(label.name, std::move(*values));
        } catch (const Error& error) {
            if (error.code() != ErrorCode::index_error) throw;
        }
    }
    return found;
}

Family label_family() {
    const auto property = [](std::string name, std::string summary, Value (*run)(const Call&)) {
        return Operation{.name = std::move(name),
                         .signature = "tensor",
                         .summary = std::move(summary),
                         .is_property = true,
                         .gives = Gives::other,
                         .run = run};
    };
    return {
        "Labels",
        {property("dims", "The name of each axis, or None if no axis has one.", run_dims),
         property("attrs", "The attrs of the stored tensor whose elements these are.", run_attrs),
         property("coords", "The coordinates that are known, by name, cut as the tensor was.",
                  run_coords)}};
}

}  // namespace

const Registry& label_helpers() {
    const auto position = [](const Call& call) -> Value {
        return Scalar::integer(static_cast<Index>(axis_named(call["x"], call["name"].to_text())));
    };
    const auto bare = [](const Call& call) -> Value { return call.tensor("x"); };
    static const Registry instance(
        {Family{"",
                {{.name = "_axis_named", .signature = "x, name", .run = position},
                 {.name = "_unlabelled", .signature = "x", .run = bare}}}});
    return instance;
}

const Registry& label_functions() {
    static const Registry instance({label_family()});
    return instance;
}

std::size_t axis_named(const Value& x, const std::string& name) {
    const std::vector<AxisLabel> axes = labels_of(x).axes;
    const auto count = name.empty() ? 0 : std::ranges::count(axes, name, &AxisLabel::name);
    if (count == 1) return std::ranges::find(axes, name, &AxisLabel::name) - axes.begin();
    if (count > 1) fail(ErrorCode::index_error, "{} axes are named '{:.100}'", count, name);

    std::vector<std::string> names;
    for (const AxisLabel& axis : axes) {
        if (!axis.name.empty()) names.push_back(fmt::format("'{:.100}'", axis.name));
    }
    if (names.empty()) {
        fail(ErrorCode::type_error, "no axis of {} has a name, so none is '{:.100}'", x.describe(),
             name);
    }
    fail(ErrorCode::index_error, "{} has no axis named '{:.100}', but only {}", x.describe(), name,
         fmt::to_string(fmt::join(names, ", ")));
}

Value coordinate_of(const Value& x, const std::string& name) {
    const Labels labels = labels_of(x);
    const auto point = std::ranges::find(labels.points, name, &AxisLabel::name);
    const AxisLabel& label =
        point != labels.points.end() ? *point : labels.axes[axis_named(x, name)];
    try {
        if (std::optional<Value> values = labelled_values(label)) return std::move(*values);
    } catch (const Error& error) {
        fail(error.code(), "the coordinate '{:.100}' cannot be used: {}", name, error.what());
    }
    if (label.coordinate == nullptr) {
        fail(ErrorCode::index_error,
             "the axis '{:.100}' was made or reduced by the program, so it has no coordinate",
             name);
    }
    fail(ErrorCode::index_error,
         "the axis '{0:.100}' has no coordinate: the tensor's group has no vector named '{0:.100}'",
         name);
}

}  // namespace eindb::language
