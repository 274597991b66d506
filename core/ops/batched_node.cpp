#include "core/ops/batched_node.h"

namespace eindb {

Region BatchedNode::demand(std::size_t input, const Region& window) const {
    return dense::item_region(inputs()[input].shape(), window[0]);
}

TensorPtr BatchedNode::lower(const Lowering& plan) const {
    std::vector<DensePtr> operands(inputs().size());
    for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = plan.dense(i);
    return dense::compute_items(type(), std::move(operands), plan.window()[0], work(), describe());
}

}  // namespace eindb
