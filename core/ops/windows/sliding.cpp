#include "core/base/error.h"
#include "core/exec/dense/windows.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/view.h"
#include "core/ops/windows.h"
#include "core/ops/windows/sliding_node.h"

namespace eindb {

std::string SlidingNode::describe() const {
    return fmt::format("windows of {} along axis {}", length(), axis_);
}

Region SlidingNode::demand(std::size_t /*input*/, const Region& window) const {
    return dense::sliding_demand(window, axis_);
}

TensorPtr SlidingNode::lower(const Lowering& plan) const {
    return dense::sliding_windows(plan.dense(0), axis_, length());
}

std::optional<Expr> SlidingNode::vjp(std::size_t /*input*/, const Expr& /*self*/,
                                     const Expr& grad) const {
    const Shape& shape = inputs()[0].shape();
    const Expr places = iota({type().shape[axis_], 1}) + iota({length()});
    const Expr terms = merge_axes(move_axis(grad, shape.size(), axis_ + 1), axis_, axis_ + 2);
    return reshape(scatter_reduce(terms, flatten(places), {Statistic::sum}, shape[axis_], 1),
                   shape);
}

Expr sliding_windows(const Expr& x, std::size_t axis, Index length) {
    Shape shape = x.shape();
    if (length < 0 || length > shape[axis]) {
        fail(ErrorCode::bad_request, "a window of {} does not fit axis {}, which has {} elements",
             length, axis, shape[axis]);
    }
    shape[axis] = checked_add(shape[axis] - length, 1);
    shape.push_back(length);
    validate_shape(shape);
    return make_node<SlidingNode>(with_layout(x, Layout::dense), axis, std::move(shape));
}

}  // namespace eindb
