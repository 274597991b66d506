#include "core/base/error.h"
#include "core/exec/dense/windows.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/view.h"
#include "core/ops/windows.h"

namespace eindb {
namespace {

class SlidingNode final : public Node {
public:
    SlidingNode(const Expr& x, std::size_t axis, Shape shape)
        : Node({x.dtype(), std::move(shape)}, {x}, Elements::any), axis_(axis) {}

    std::string describe() const override {
        return fmt::format("windows of {} along axis {}", type().shape.back(), axis_);
    }
    int cost() const override { return 0; }
    bool rereads(std::size_t /*input*/) const override { return true; }

    Region demand(std::size_t /*input*/, const Region& window) const override {
        return dense::sliding_demand(window, axis_);
    }

    TensorPtr lower(const Lowering& plan) const override {
        return dense::sliding_windows(plan.dense(0), axis_, type().shape.back());
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        const Shape& shape = inputs()[0].shape();
        const Expr places = iota({type().shape[axis_], 1}) + iota({type().shape.back()});
        const Expr terms = merge_axes(move_axis(grad, shape.size(), axis_ + 1), axis_, axis_ + 2);
        return reshape(scatter_reduce(terms, flatten(places), {Statistic::sum}, shape[axis_], 1),
                       shape);
    }

private:
    std::size_t axis_;
};

}  // namespace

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
