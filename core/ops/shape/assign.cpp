#include "core/ops/assign.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/exec/dense/operations.h"
#include "core/exec/scratch.h"
#include "core/exec/sparse/operations.h"
#include "core/ops/elementwise.h"
#include "core/ops/reduce.h"
#include "core/ops/shape/view_node.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

Expr zeros_of(const TensorType& type) {
    if (type.layout == Layout::sparse) return leaf(sparse::zeros(type.dtype, type.shape));
    return full(type.shape, Scalar::zero(type.dtype));
}

class AssignNode final : public Node {
public:
    AssignNode(const Expr& x, Region region, const Expr& values)
        : Node(x.type(), {x, values}, Elements::any), region_(std::move(region)) {}

    std::string describe() const override { return "assign"; }

    TensorPtr lower(const Lowering& plan) const override {
        if (type().layout == Layout::sparse)
            return sparse::patched(plan.sparse(0), region_, plan.sparse(1));
        // Patches keep their base, so a computed one would grow into an ever longer chain.
        const TensorPtr base =
            inputs()[0].node().held() ? plan.input(0) : materialize(plan.input(0));
        return dense::patched(dense_view(base), region_, plan.dense(1));
    }

    std::optional<Expr> vjp(std::size_t input, const Expr& /*self*/,
                            const Expr& grad) const override {
        if (input == 1) return slice(grad, region_);
        return assign(grad, {region_, zeros_of({grad.dtype(), shape_of(region_), grad.layout()})});
    }

private:
    Region region_;
};

class EmbedNode final : public Node {
public:
    EmbedNode(const Expr& values, Region region, Shape shape)
        : Node({values.dtype(), std::move(shape), values.layout()}, {values}),
          region_(std::move(region)) {}

    std::string describe() const override { return "pad with zeros"; }
    int cost() const override { return 1; }

    TensorPtr lower(const Lowering& plan) const override {
        if (type().layout == Layout::sparse) {
            return sparse::patched(sparse::zeros(type().dtype, type().shape), region_,
                                   plan.sparse(0));
        }
        return dense::embed(plan.dense(0), region_, type().shape);
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        return slice(grad, region_);
    }

private:
    Region region_;
};

}  // namespace

RegionWrite region_write(const TensorType& target, const std::vector<Subscript>& subscripts,
                         const Expr& values) {
    const IndexMap map = IndexMap::subscripted(target.shape, subscripts);
    Expr fitted = convert(values, target.dtype);
    // NumPy lets the values have spare leading axes of extent 1.
    while (fitted.rank() > map.shape.size() && fitted.shape()[0] == 1)
        fitted = squeeze(fitted, {0});
    // Clearing part of a sparse tensor must not walk that part.
    const auto constant = constant_value(values);
    const bool clears = target.layout == Layout::sparse && constant && !constant->to_bool();

    fitted = unview(broadcast_to(fitted, map.shape), map);
    if (clears && fitted.rank() > 0)
        fitted = zeros_of({target.dtype, fitted.shape(), Layout::sparse});
    return {map.input_region(whole(map.shape)), fitted};
}

Expr assign(const Expr& x, const RegionWrite& write) {
    if (x.dtype() == write.values.dtype())
        return make_node<AssignNode>(x, write.region, write.values);
    // Strings take the greater width, and a time without a unit takes one.
    const DType dtype = promote(x.dtype(), write.values.dtype());
    return make_node<AssignNode>(cast(x, dtype), write.region, cast(write.values, dtype));
}

Expr rows_to_append(const TensorType& target, const Expr& values) {
    if (target.shape.empty())
        fail(ErrorCode::shape_mismatch, "cannot append to a tensor of rank 0");
    const Expr rows = values.rank() + 1 == target.shape.size() ? expand_dims(values, {0}) : values;
    if (rows.rank() != target.shape.size() ||
        !std::equal(target.shape.begin() + 1, target.shape.end(), rows.shape().begin() + 1)) {
        fail(ErrorCode::shape_mismatch, "cannot append {} to {}, whose rows have shape {}",
             to_string(values.shape()), to_string(target.shape),
             to_string(Shape(target.shape.begin() + 1, target.shape.end())));
    }
    return convert(rows, target.dtype);
}

Expr embed(const Expr& values, const Region& region, const Shape& shape) {
    return values.shape() == shape ? values : make_node<EmbedNode>(values, region, shape);
}

Expr sum_to_shape(const Expr& x, const Shape& shape) {
    const std::size_t lead = x.rank() - shape.size();
    Axes axes;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
        if (x.shape()[axis] != (axis < lead ? 1 : shape[axis - lead])) axes.push_back(axis);
    }
    return reshape(axes.empty() ? x : sum(x, axes), shape);
}

}  // namespace eindb
