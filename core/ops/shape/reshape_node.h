#pragma once

#include "core/graph/node.h"
#include "core/ops/rewrite/rules.h"

namespace eindb {

/// The input's elements in row-major order, under another shape.
class ReshapeNode final : public Node {
public:
    ReshapeNode(const Expr& x, Shape shape)
        : Node({x.dtype(), std::move(shape), x.layout()}, {x}, Elements::any) {}

    std::string describe() const override { return "reshape"; }
    TensorPtr lower(const Lowering& plan) const override;
    Region demand(std::size_t input, const Region& window) const override;
    int cost() const override { return 0; }
    std::optional<Expr> vjp(std::size_t input, const Expr& self, const Expr& grad) const override;
    std::span<const Rule> rules() const override { return rewrite_rules(); }
};

}  // namespace eindb
