#pragma once

#include "core/graph/node.h"

namespace eindb {

/// Each run along one axis of a dense input, on a new last axis.
class SlidingNode final : public Node {
public:
    SlidingNode(const Expr& x, std::size_t axis, Shape shape)
        : Node({x.dtype(), std::move(shape)}, {x}, Elements::any), axis_(axis) {}

    std::size_t axis() const { return axis_; }
    Index length() const { return type().shape.back(); }

    std::string describe() const override;
    int cost() const override { return 0; }
    bool rereads(std::size_t /*input*/) const override { return true; }
    Region demand(std::size_t input, const Region& window) const override;
    TensorPtr lower(const Lowering& plan) const override;
    std::optional<Expr> vjp(std::size_t input, const Expr& self, const Expr& grad) const override;

private:
    std::size_t axis_;
};

}  // namespace eindb
