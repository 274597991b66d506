#pragma once

#include "core/graph/node.h"
#include "core/kernels/kernel.h"
#include "core/kernels/unfilled.h"

namespace eindb {

/// A node that runs one kernel on inputs that all have the result's shape: broadcasts and casts are
/// nodes of their own. The planner fuses neighbours whose results are dense.
class ElementwiseNode : public Node {
public:
    Kernel kernel() const final { return kernel_; }
    Region demand(std::size_t /*input*/, const Region& window) const final { return window; }
    std::span<const Rule> rules() const final;
    /// Called only for a sparse result.
    TensorPtr lower(const Lowering& plan) const final;

protected:
    /// Derives the result's layout from the inputs, the kernel and `unfilled`.
    ElementwiseNode(Kernel kernel, DType dtype, Unfilled unfilled, const std::vector<Expr>& inputs,
                    Elements elements = Elements::numbers);

private:
    Kernel kernel_;
    Unfilled unfilled_;
};

/// `x` as an input of that shape. With rank 0 it counts as a number, even if it was stored sparse.
Expr broadcast_operand(const Expr& x, const Shape& shape);

}  // namespace eindb
