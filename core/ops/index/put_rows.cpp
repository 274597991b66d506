#include "core/exec/dense/operations.h"
#include "core/exec/indices.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/index/rows.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// The [n, 2] pairs (number, position) in ascending order. It sorts externally if it must.
class SortedNumbers final : public Node {
public:
    explicit SortedNumbers(const Expr& numbers)
        : Node({DType::int64, {numbers.shape()[0], 2}}, {numbers}) {}

    std::string describe() const override { return "order the indices of a scatter"; }

    TensorPtr lower(const Lowering& plan) const override { return numbers_in_order(plan.dense(0)); }
};

/// The inputs are the base, the ascending row numbers, and the rows in that order.
class WriteRows final : public Node {
public:
    WriteRows(const Expr& base, const Expr& numbers, const Expr& values, WriteOp op)
        : Node(base.type(), {base, numbers, values}, Elements::any), op_(op) {}

    std::string describe() const override {
        return op_ == WriteOp::set ? "scatter" : "scatter-add";
    }
    bool rereads(std::size_t input) const override { return input == 1; }

    Region demand(std::size_t input, const Region& window) const override {
        return input == 0 ? window : Node::demand(input, window);
    }

    TensorPtr lower(const Lowering& plan) const override {
        return dense::write_rows(plan.dense(0), plan.dense(1), plan.dense(2), op_);
    }

    std::optional<Expr> vjp(std::size_t input, const Expr& /*self*/,
                            const Expr& any_grad) const override {
        const Expr grad = with_layout(any_grad, Layout::dense);
        const Expr& numbers = inputs()[1];
        if (op_ == WriteOp::add) return input == 0 ? grad : take_rows(grad, numbers);

        const Expr zeros = full(inputs()[2].shape(), Scalar::zero(grad.dtype()));
        if (input == 0) return make_node<WriteRows>(grad, numbers, zeros, WriteOp::set);
        const Expr following = concatenate(
            {narrow(numbers, 0, 1, numbers.shape()[0] - 1), full({1}, Scalar::integer(-1))}, 0);
        const Expr survives = expand_dims(op::ne(numbers, following), {1});
        return where(survives, take_rows(grad, numbers), zeros);
    }

private:
    WriteOp op_;
};

Expr write_rows(const Expr& base, const Expr& numbers, const Expr& values, WriteOp op) {
    if (numbers.shape()[0] == 0) return base;
    const Expr pairs = make_node<SortedNumbers>(numbers);
    return make_node<WriteRows>(base, subscript(pairs, {Slice{}, 0}),
                                take_rows(values, subscript(pairs, {Slice{}, 1})), op);
}

}  // namespace

Expr put_rows(const Expr& x, const Expr& numbers, const Expr& values) {
    // Strings take the greater width.
    const DType dtype = promote(x.dtype(), values.dtype());
    return write_rows(cast(x, dtype), numbers, cast(values, dtype), WriteOp::set);
}

Expr sum_rows(Index extent, const Expr& numbers, const Expr& values) {
    const DType working = compute_dtype(values.dtype());
    const Expr zeros = full({values.shape()[0], extent, values.shape()[2]}, Scalar::zero(working));
    return cast(write_rows(zeros, numbers, cast(values, working), WriteOp::add), values.dtype());
}

}  // namespace eindb
