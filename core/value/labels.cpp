#include "core/value/labels.h"

#include <algorithm>

#include "core/base/axes.h"
#include "core/base/error.h"
#include "core/ops/index/selection.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

bool is_named(const AxisLabel& label) { return !label.name.empty(); }

std::size_t count_named(const std::vector<AxisLabel>& labels, const std::string& name) {
    return std::ranges::count(labels, name, &AxisLabel::name);
}

void add_points(Labels& labels, const std::vector<AxisLabel>& points) {
    for (const AxisLabel& point : points) {
        const auto known = std::ranges::find(labels.points, point.name, &AxisLabel::name);
        if (known == labels.points.end()) {
            labels.points.push_back(point);
        } else {
            known->coordinate = common_coordinate(known->coordinate, point.coordinate);
        }
    }
}

/// Of the axes that the index arrays of `key` give, where `sources` are the axes that they index.
std::vector<AxisLabel> array_labels(const std::vector<AxisLabel>& sources,
                                    const std::vector<AdvancedSubscript>& subscripts,
                                    std::span<const Value> key, const Shape& shape) {
    std::vector<Expr> arrays;
    std::vector<Value> positions;
    for (std::size_t i = 0; i < subscripts.size(); ++i) {
        const auto* array = std::get_if<Expr>(&subscripts[i]);
        if (array == nullptr) continue;
        arrays.push_back(*array);
        if (array->dtype() != DType::boolean) positions.push_back(key[i]);
    }
    // As in xarray, positions that have names of their own bring those.
    std::vector<AxisLabel> labels = broadcast_labels(positions, shape).axes;
    if (arrays.size() == 1 && arrays[0].rank() == 1 &&
        (!is_named(labels[0]) || labels[0].name == sources[0].name)) {
        return {{sources[0].name, taken_coordinate(sources[0].coordinate, arrays[0])}};
    }
    for (AxisLabel& label : labels) {
        if (count_named(sources, label.name) > 0) label = {};
    }
    return labels;
}

}  // namespace

Labels labels_of(const Value& x) {
    if (x.labels() != nullptr) return *x.labels();
    return {.axes = std::vector<AxisLabel>(x.to_tensor().rank())};
}

Value labelled(Expr x, Labels labels) {
    ensure(labels.axes.size() == x.rank(), "there is a label for each axis");
    const std::vector<AxisLabel> given = labels.axes;
    for (AxisLabel& axis : labels.axes) {
        if (!is_named(axis) || count_named(given, axis.name) > 1) axis = {};
    }
    std::erase_if(labels.points,
                  [&](const AxisLabel& point) { return count_named(given, point.name) > 0; });
    Value result = std::move(x);
    if (labels.attrs != nullptr || !labels.points.empty() ||
        std::ranges::any_of(labels.axes, is_named))
        result.set_labels(std::make_shared<const Labels>(std::move(labels)));
    return result;
}

Value with_labels_of(const Value& original, Expr changed) {
    Value result = std::move(changed);
    result.set_labels(original.labels());
    return result;
}

AxisLabel common_label(std::span<const AxisLabel> labels) {
    AxisLabel common;
    for (const AxisLabel& label : labels) {
        if (!is_named(label)) continue;
        if (is_named(common) && common.name != label.name) return {};
        common = {label.name, common_coordinate(common.coordinate, label.coordinate)};
    }
    return common;
}

Labels broadcast_labels(std::span<const Value> operands, const Shape& shape) {
    Labels result;
    std::vector<std::vector<AxisLabel>> lined_up(shape.size());
    for (const Value& operand : operands) {
        if (operand.labels() == nullptr) continue;
        const Shape& own = operand.get<Expr>()->shape();
        if (own.size() > shape.size()) continue;
        const std::size_t lead = shape.size() - own.size();
        for (std::size_t axis = 0; axis < own.size(); ++axis) {
            if (own[axis] == shape[lead + axis])
                lined_up[lead + axis].push_back(operand.labels()->axes[axis]);
        }
        add_points(result, operand.labels()->points);
    }
    for (const auto& labels : lined_up) result.axes.push_back(common_label(labels));
    return result;
}

Labels product_labels(const Value& a, const Value& b, const Shape& shape) {
    const std::vector<AxisLabel> left = labels_of(a).axes;
    const std::vector<AxisLabel> right = labels_of(b).axes;
    std::vector<AxisLabel> own;
    if (left.size() > 1) own.push_back(left[left.size() - 2]);
    if (right.size() > 1) own.push_back(right.back());

    std::vector<Value> batches;
    for (const Value* operand : {&a, &b}) {
        const auto* x = operand->get<Expr>();
        if (x == nullptr || x->rank() <= 2) continue;
        std::vector<AxisLabel> axes = labels_of(*operand).axes;
        axes.resize(x->rank() - 2);
        const Shape batch(x->shape().begin(), x->shape().end() - 2);
        batches.push_back(labelled(full(batch, Scalar::boolean(false)), {.axes = std::move(axes)}));
    }
    const Shape batch(shape.begin(), shape.end() - std::ssize(own));
    return {.axes = joined(broadcast_labels(batches, batch).axes, own)};
}

Labels view_labels(const Value& x, const IndexMap& map) {
    const Labels source = labels_of(x);
    const Shape& shape = x.get<Expr>()->shape();
    Labels result{std::vector<AxisLabel>(map.shape.size()), source.points, source.attrs,
                  source.is_rearranged || map != IndexMap::identity(shape)};
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const auto& [name, coordinate] = source.axes[axis];
        const auto& [offset, step, follows] = map.input_axes[axis];
        if (follows) {
            const IndexMap cut{{{offset, step, 0}}, {map.shape[*follows]}};
            result.axes[*follows] = {name, sliced_coordinate(coordinate, shape[axis], cut)};
        } else if (coordinate != nullptr) {
            const IndexMap element{{{offset, 1, std::nullopt}}, {}};
            add_points(result, {{name, sliced_coordinate(coordinate, shape[axis], element)}});
        }
    }
    return result;
}

Value indexed(const Value& x, const std::vector<AdvancedSubscript>& subscripts,
              std::span<const Value> key) {
    const Expr& input = *x.get<Expr>();
    const auto has_labels = [](const Value& value) { return value.labels() != nullptr; };
    if (!has_labels(x) && std::ranges::none_of(key, has_labels)) return gather(input, subscripts);
    if (const auto basic = only_basic(subscripts)) {
        const IndexMap map = IndexMap::subscripted(input.shape(), *basic);
        return labelled(view(input, map), view_labels(x, map));
    }
    if (const auto mask = lone_mask(input.shape(), subscripts); mask && mask->rank() > 1) {
        const std::vector<AxisLabel> rest = without_axes(labels_of(x).axes, all_axes(mask->rank()));
        return labelled(gather(input, subscripts), {.axes = joined({AxisLabel()}, rest)});
    }
    const Selection selection = select(input.shape(), subscripts);
    const std::size_t first = selection.points.first_axis;
    const Axes axes = axis_run(first, selection.points.indices.size());
    Labels labels = view_labels(x, selection.map);
    const std::vector<AxisLabel> sources = pick(labels.axes, axes);
    labels.axes = without_axes(labels.axes, axes);
    labels.is_rearranged = true;

    const Axes added = axis_run(first, selection.shape.size() - labels.axes.size());
    const auto between = array_labels(sources, subscripts, key, pick(selection.shape, added));
    labels.axes.insert(labels.axes.begin() + static_cast<Index>(first), between.begin(),
                       between.end());
    return labelled(selection.from(input), std::move(labels));
}

}  // namespace eindb
