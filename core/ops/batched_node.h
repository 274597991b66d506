#pragma once

#include "core/exec/dense/batched.h"
#include "core/graph/node.h"

namespace eindb {

/// A node that needs one whole item at a time: a row to sort, a matrix to factor. Axis 0 of its
/// inputs and of its result counts the items. It is computed when it is lowered.
class BatchedNode : public Node {
public:
    Region demand(std::size_t input, const Region& window) const final;
    TensorPtr lower(const Lowering& plan) const override;

protected:
    using Node::Node;

    virtual dense::ItemWork work() const = 0;
};

}  // namespace eindb
