#include <algorithm>

#include "core/base/error.h"
#include "core/exec/dense/operations.h"
#include "core/exec/sparse/operations.h"
#include "core/graph/node.h"
#include "core/ops/assign.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// The diagonal of the last two axes, which are square.
class DiagonalNode final : public Node {
public:
    explicit DiagonalNode(const Expr& x)
        : Node({x.dtype(), without_axes(x.shape(), {x.rank() - 1}), x.layout()}, {x},
               Elements::any) {}

    std::string describe() const override { return "diagonal"; }
    int cost() const override { return 16; }

    Region demand(std::size_t /*input*/, const Region& window) const override {
        return dense::square_around(window);
    }

    TensorPtr lower(const Lowering& plan) const override {
        if (inputs()[0].is_sparse()) return sparse::diagonal(plan.sparse(0));
        return dense::diagonal(plan.dense(0));
    }

    /// In the flattened square, the diagonal is a slice.
    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        Shape flat = grad.shape();
        Region region = whole(flat);
        region.back().step = flat.back() + 1;
        flat.back() = checked_multiply(flat.back(), flat.back());
        return reshape(embed(grad, region, flat), inputs()[0].shape());
    }
};

}  // namespace

Expr diagonal(const Expr& x, Index offset, std::size_t axis1, std::size_t axis2) {
    if (axis1 == axis2)
        fail(ErrorCode::bad_request, "a diagonal needs two different axes, not {} twice", axis1);
    const Index rows = x.shape()[axis1];
    const Index columns = x.shape()[axis2];
    offset = std::clamp(offset, -rows, columns);
    const Index first_row = std::max<Index>(-offset, 0);
    const Index first_column = std::max<Index>(offset, 0);
    const Index length = std::min(rows - first_row, columns - first_column);

    Axes order = all_axes(x.rank());
    std::erase_if(order, [&](std::size_t axis) { return axis == axis1 || axis == axis2; });
    order.insert(order.end(), {axis1, axis2});
    const Expr square = narrow(narrow(x, axis1, first_row, length), axis2, first_column, length);
    return make_node<DiagonalNode>(transpose(square, order));
}

}  // namespace eindb
