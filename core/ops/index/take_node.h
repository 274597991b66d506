#pragma once

#include "core/graph/node.h"

namespace eindb {

/// The slices of a dense input at some positions along one axis.
class TakeNode final : public Node {
public:
    TakeNode(const Expr& x, const Expr& numbers, std::size_t axis);

    std::size_t axis() const { return axis_; }

    std::string describe() const override { return "gather"; }
    bool rereads(std::size_t input) const override;
    Region demand(std::size_t input, const Region& window) const override;
    TensorPtr lower(const Lowering& plan) const override;
    std::optional<Expr> vjp(std::size_t input, const Expr& self, const Expr& grad) const override;

private:
    std::size_t axis_;
};

}  // namespace eindb
