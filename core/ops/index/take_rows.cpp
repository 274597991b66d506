#include "core/base/axes.h"
#include "core/exec/dense/operations.h"
#include "core/ops/index/rows.h"
#include "core/ops/index/take_node.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/view.h"

namespace eindb {

TakeNode::TakeNode(const Expr& x, const Expr& numbers, std::size_t axis)
    : Node({x.dtype(), replaced(x.shape(), axis, numbers.shape()[0])}, {x, numbers}, Elements::any),
      axis_(axis) {}

bool TakeNode::rereads(std::size_t input) const {
    const Shape& shape = type().shape;
    return input == 0 ? shape[axis_] > inputs()[0].shape()[axis_]
                      : cell_count(pick(shape, all_axes(axis_))) > 1;
}

Region TakeNode::demand(std::size_t input, const Region& window) const {
    return input == 0 ? dense::slices_demand(inputs()[0].shape(), axis_, window)
                      : Node::demand(input, window);
}

TensorPtr TakeNode::lower(const Lowering& plan) const {
    return dense::take_slices(plan.dense(0), plan.dense(1), axis_, plan.window(),
                              plan.exceeds_cache(0));
}

std::optional<Expr> TakeNode::vjp(std::size_t /*input*/, const Expr& /*self*/,
                                  const Expr& grad) const {
    const Shape& shape = inputs()[0].shape();
    return reshape(sum_rows(shape[axis_], inputs()[1], merge_axes(grad, axis_, axis_ + 1)), shape);
}

Expr take_rows(const Expr& x, const Expr& numbers, std::size_t axis) {
    return make_node<TakeNode>(x, numbers, axis);
}

}  // namespace eindb
