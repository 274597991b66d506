#include "core/ops/shape/view_node.h"

#include <algorithm>
#include <cstdlib>

#include "core/exec/sparse/operations.h"
#include "core/ops/assign.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// The map's output shape, with extent 1 on each axis that no input axis follows.
Shape distinct_shape(const IndexMap& map) {
    Shape shape(map.shape.size());
    std::ranges::transform(map.shape, shape.begin(), [](Index n) { return std::min<Index>(n, 1); });
    for (const IndexMap::InputAxis& axis : map.input_axes) {
        if (axis.follows) shape[*axis.follows] = map.shape[*axis.follows];
    }
    return shape;
}

}  // namespace

ViewNode::ViewNode(const Expr& x, IndexMap map)
    : Node({x.dtype(), map.shape, map.shape.empty() ? Layout::dense : x.layout()}, {x},
           Elements::any),
      map_(std::move(map)) {}

std::string ViewNode::describe() const {
    if (map_.repeats()) return "broadcast";
    return map_.reorders() ? "transpose" : "view";
}

TensorPtr ViewNode::lower(const Lowering& plan) const {
    return sparse::view_either(plan.input(0), map_);
}

Region ViewNode::demand(std::size_t /*input*/, const Region& window) const {
    return map_.input_region(window);
}

std::optional<Expr> ViewNode::vjp(std::size_t /*input*/, const Expr& /*self*/,
                                  const Expr& grad) const {
    const Shape& shape = inputs()[0].shape();
    if (is_empty(whole(map_.shape))) return full(shape, Scalar::zero(grad.dtype()));
    const IndexMap distinct{map_.input_axes, distinct_shape(map_)};
    const Expr values = unview(sum_to_shape(grad, distinct.shape), distinct);
    return embed(values, map_.input_region(whole(map_.shape)), shape);
}

IndexMap without_repeats(const Expr& x) {
    IndexMap combined = IndexMap::identity(x.shape());
    const Expr* source = &x;
    while (const auto* node = node_as<ViewNode>(*source)) {
        combined = node->map().then(combined);
        source = &node->inputs()[0];
    }
    return IndexMap::identity(distinct_shape(combined));
}

Expr unview(const Expr& values, const IndexMap& map) {
    IndexMap inverse{std::vector<IndexMap::InputAxis>(map.shape.size()),
                     Shape(map.input_axes.size(), 1)};
    for (std::size_t axis = 0; axis < map.input_axes.size(); ++axis) {
        const IndexMap::InputAxis& source = map.input_axes[axis];
        if (!source.follows) continue;
        const Index extent = inverse.shape[axis] = map.shape[*source.follows];
        inverse.input_axes[*source.follows] = source.step > 0
                                                  ? IndexMap::InputAxis{0, 1, axis}
                                                  : IndexMap::InputAxis{extent - 1, -1, axis};
    }
    return view(values, inverse);
}

}  // namespace eindb
