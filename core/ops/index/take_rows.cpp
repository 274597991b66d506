#include "core/exec/dense/operations.h"
#include "core/graph/node.h"
#include "core/ops/index/rows.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

class TakeRows final : public Node {
public:
    TakeRows(const Expr& x, const Expr& numbers)
        : Node({x.dtype(), {x.shape()[0], numbers.shape()[0], x.shape()[2]}}, {x, numbers},
               Elements::any) {}

    std::string describe() const override { return "gather"; }

    bool rereads(std::size_t input) const override {
        const Shape& shape = type().shape;
        return input == 0 ? shape[1] > inputs()[0].shape()[1] : shape[0] > 1;
    }

    TensorPtr lower(const Lowering& plan) const override {
        return dense::take_rows(plan.dense(0), plan.dense(1), plan.window()[1].count,
                                plan.exceeds_cache(0));
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        return sum_rows(inputs()[0].shape()[1], inputs()[1], with_layout(grad, Layout::dense));
    }
};

}  // namespace

Expr take_rows(const Expr& x, const Expr& numbers) { return make_node<TakeRows>(x, numbers); }

}  // namespace eindb
