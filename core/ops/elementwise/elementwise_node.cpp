#include "core/ops/elementwise/elementwise_node.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/exec/sparse/operations.h"
#include "core/ops/rewrite/rules.h"
#include "core/ops/shape/view_node.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"

namespace eindb {
namespace {

/// Unlike other views of a rank-0 value, such as `x.sum()[None]`, this one still counts as a
/// number.
class BroadcastNumber final : public ViewNode {
public:
    using ViewNode::ViewNode;
};

/// The rank-0 operand that was broadcast to make `x`, if one was.
const Expr* number_behind(const Expr& x) {
    const auto* node = node_as<BroadcastNumber>(x);
    return node != nullptr ? node->inputs().data() : nullptr;
}

/// Whether unfilled cells give zero. It may take computing a rank-0 operand, as in `s > s.mean()`.
bool keeps_zeros(Kernel kernel, DType dtype, const std::vector<Expr>& inputs) {
    const auto is_dense_tensor = [](const Expr& x) {
        return !x.is_sparse() && number_behind(x) == nullptr;
    };
    if (std::ranges::any_of(inputs, is_dense_tensor)) return false;

    std::vector<Scalar> operands;
    operands.reserve(inputs.size());
    std::vector<const void*> pointers;
    for (const Expr& x : inputs) {
        operands.push_back(x.is_sparse() ? Scalar::zero(x.dtype())
                                         : evaluate(*number_behind(x)).item());
        pointers.push_back(operands.back().bytes());
    }
    alignas(16) std::array<std::byte, max_item_size> result{};
    try {
        kernel(pointers.data(), result.data(), 1);
    } catch (const Error&) {
        return false;  // The dense computation will report it, if there is an unfilled cell.
    }
    return !Scalar::load(dtype, result.data()).to_bool();
}

Layout elementwise_layout(Kernel kernel, DType dtype, Unfilled unfilled,
                          const std::vector<Expr>& inputs) {
    using enum Unfilled;
    if (inputs[0].rank() == 0 || std::ranges::none_of(inputs, &Expr::is_sparse))
        return Layout::dense;
    if (unfilled == zero_in_first) return inputs[0].layout();
    return unfilled == zero_in_any || keeps_zeros(kernel, dtype, inputs) ? Layout::sparse
                                                                         : Layout::dense;
}

}  // namespace

Expr broadcast_operand(const Expr& x, const Shape& shape) {
    if (x.rank() > 0) return broadcast_to(x, shape);
    Expr dense = with_layout(x, Layout::dense);
    if (shape.empty()) return dense;
    return make_node<BroadcastNumber>(dense, IndexMap::broadcast({}, shape));
}

ElementwiseNode::ElementwiseNode(Kernel kernel, DType dtype, Unfilled unfilled,
                                 const std::vector<Expr>& inputs, Elements elements)
    : Node({dtype, inputs[0].shape(), elementwise_layout(kernel, dtype, unfilled, inputs)}, inputs,
           elements),
      kernel_(kernel),
      unfilled_(unfilled) {}

std::span<const Rule> ElementwiseNode::rules() const {
    // Only tests and `where` are ever replaced, and asking costs each node of each plan some time.
    const bool may_be_replaced = type().dtype == DType::boolean || inputs().size() == 3;
    return may_be_replaced ? rewrite_rules() : std::span<const Rule>();
}

TensorPtr ElementwiseNode::lower(const Lowering& plan) const {
    std::vector<TensorPtr> operands;
    Shape joint;
    for (std::size_t i = 0; i < inputs().size(); ++i) {
        operands.push_back(sparse::view_either(plan.input(i), without_repeats(inputs()[i])));
        joint = broadcast_shapes(joint, operands.back()->shape());
    }
    const SparsePtr result = sparse::map(kernel_, type().dtype, unfilled_, operands);
    return joint == type().shape ? result
                                 : sparse::view(result, IndexMap::broadcast(joint, type().shape));
}

}  // namespace eindb
