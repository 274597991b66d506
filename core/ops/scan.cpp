#include "core/ops/scan.h"

#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/exec/dense/operations.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/times.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// Runs along the middle axis of three.
class ScanNode : public Node {
public:
    explicit ScanNode(const Expr& x) : Node(x.type(), {x}) {}

    Region demand(std::size_t /*input*/, const Region& window) const final {
        return {window[0], {0, window[1].last() + 1}, window[2]};
    }
};

class Cumsum final : public ScanNode {
public:
    using ScanNode::ScanNode;

    std::string describe() const override { return "cumsum"; }

    TensorPtr lower(const Lowering& plan) const override {
        return dense::running_sums(plan.dense(0), plan.window());
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        return flip(cumsum(flip(grad, {1}), 1), {1});
    }
};

/// The `y` with `y[i] = terms[i] + links[i] * y[i + 1]` along axis 1, which is one shorter in
/// `links`. Each round doubles the distance that a link spans.
Expr passed_backward(Expr terms, Expr links) {
    const Index length = terms.shape()[1];
    for (Index reach = 1; reach < length; reach *= 2) {
        const Index linked = length - reach;
        const Expr passed = links * narrow(terms, 1, reach, linked);
        terms =
            concatenate({narrow(terms, 1, 0, linked) + passed, narrow(terms, 1, linked, reach)}, 1);
        if (linked <= reach) break;
        links = narrow(links, 1, 0, linked - reach) * narrow(links, 1, reach, linked - reach);
    }
    return terms;
}

class Accumulation final : public ScanNode {
public:
    Accumulation(const ElementwiseOp& op, Kernel combine, const Expr& x)
        : ScanNode(x), op_(&op), combine_(combine) {}

    std::string describe() const override { return fmt::format("accumulate {}", op_->name); }

    TensorPtr lower(const Lowering& plan) const override {
        return dense::running_results(plan.dense(0), combine_, plan.window());
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& self,
                            const Expr& grad) const override {
        const Index steps = type().shape[1] - 1;
        if (steps < 1) return grad;
        const Expr step = (*op_)(narrow(self, 1, 0, steps), narrow(inputs()[0], 1, 1, steps));
        const Expr ones = full(step.shape(), Scalar::integer(1).cast(step.dtype()));
        const std::optional<Expr> links = step.node().vjp(0, step, ones);
        if (!links) return std::nullopt;
        const Expr totals = passed_backward(with_layout(grad, Layout::dense), *links);
        const std::optional<Expr> rest = step.node().vjp(1, step, narrow(totals, 1, 1, steps));
        return concatenate({narrow(totals, 1, 0, 1),
                            rest.value_or(full(ones.shape(), Scalar::zero(ones.dtype())))},
                           1);
    }

private:
    const ElementwiseOp* op_;
    Kernel combine_;
};

}  // namespace

Expr cumsum(const Expr& x, std::size_t axis) {
    if (is_timedelta(x.dtype())) return running_durations(x, axis);
    const DType working = is_inexact(x.dtype()) ? promote(x.dtype(), DType::float64) : DType::int64;
    const Expr sums = make_node<Cumsum>(cast(merge_axes(x, axis, axis + 1), working));
    return cast(reshape(sums, x.shape()), x.dtype());
}

Expr accumulate(const ElementwiseOp& op, const Expr& x, std::size_t axis) {
    if (&op == &op::add) return cumsum(x, axis);
    // NaT has the smallest count and the largest key, and so spreads.
    if (is_time(x.dtype()) && &op == &op::minimum) {
        return from_counts(accumulate(op, counts_of(x), axis), x.dtype());
    }
    if (is_time(x.dtype()) && &op == &op::maximum) {
        return from_time_keys(accumulate(op, time_keys(x), axis), x.dtype());
    }
    require_numeric(x.dtype());
    const Expr rows = merge_axes(x, axis, axis + 1);
    const Typing dtypes = op.typing({rows, rows});
    const Expr operand = cast(rows, compute_dtype(dtypes.result));
    const Expr step = op(operand, operand);
    const std::vector<Expr>& operands = step.node().inputs();
    if (dtypes.operands[0] != dtypes.result || operands.size() != 2 || !operands[0].is(operand)) {
        fail(ErrorCode::type_error, "{} cannot accumulate {}", op.name, to_string(x.dtype()));
    }
    const Expr results = make_node<Accumulation>(op, step.node().kernel(), operand);
    return cast(reshape(results, x.shape()), dtypes.result);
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
