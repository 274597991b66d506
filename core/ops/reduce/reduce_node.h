#pragma once

#include "core/graph/node.h"
#include "core/ops/reduce.h"
#include "core/ops/rewrite/rules.h"

namespace eindb {

/// Applies a reduction's kernel. The result lacks `axes`, which are ascending.
class ReduceNode final : public Node {
public:
    ReduceNode(const Reduction& reduction, const Expr& x, Axes axes, DType dtype, double divisor);

    const Reduction& reduction() const { return *reduction_; }
    const Axes& axes() const { return axes_; }
    double divisor() const { return divisor_; }

    std::string describe() const override;
    TensorPtr lower(const Lowering& plan) const override;
    Region demand(std::size_t input, const Region& window) const override;
    std::optional<Expr> vjp(std::size_t input, const Expr& self, const Expr& grad) const override;
    std::span<const Rule> rules() const override { return rewrite_rules(); }

private:
    const Reduction* reduction_;
    Axes axes_;
    double divisor_;
};

}  // namespace eindb
