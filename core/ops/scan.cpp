#include "core/ops/scan.h"

#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/exec/dense/operations.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

class Cumsum final : public Node {
public:
    explicit Cumsum(const Expr& x) : Node(x.type(), {x}) {}

    std::string describe() const override { return "cumsum"; }

    Region demand(std::size_t /*input*/, const Region& window) const override {
        return {window[0], {0, window[1].last() + 1}, window[2]};
    }

    TensorPtr lower(const Lowering& plan) const override {
        return dense::running_sums(plan.dense(0), plan.window());
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        return flip(cumsum(flip(grad, {1}), 1), {1});
    }
};

}  // namespace

Expr cumsum(const Expr& x, std::size_t axis) {
    const DType working = is_inexact(x.dtype()) ? promote(x.dtype(), DType::float64) : DType::int64;
    const Expr sums = make_node<Cumsum>(cast(merge_axes(x, axis, axis + 1), working));
    return cast(reshape(sums, x.shape()), x.dtype());
}

Expr diff(const Expr& x, Index times, std::size_t axis) {
    if (times < 0) fail(ErrorCode::bad_request, "the order is negative: {}", times);
    if (times >= x.shape()[axis]) return with_layout(narrow(x, axis, 0, 0), Layout::dense);
    if (static_cast<std::size_t>(times) > settings().max_graph_nodes / 4) {
        fail(ErrorCode::too_large, "a difference of order {} takes too many steps", times);
    }
    const ElementwiseOp& difference = x.dtype() == DType::boolean ? op::ne : op::sub;
    Expr result = x;
    for (Index pass = 0; pass < times; ++pass) {
        const Index length = result.shape()[axis] - 1;
        result = difference(narrow(result, axis, 1, length), narrow(result, axis, 0, length));
    }
    // Coming last, this costs nothing if `as_sparse` follows.
    return with_layout(result, Layout::dense);
}

}  // namespace eindb
