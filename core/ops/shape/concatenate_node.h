#pragma once

#include "core/exec/dense/concatenate.h"
#include "core/graph/node.h"
#include "core/ops/rewrite/rules.h"

namespace eindb {

/// Joins inputs of one dtype along an axis.
class ConcatenateNode final : public Node {
public:
    ConcatenateNode(TensorType type, std::vector<Expr> parts, dense::Seams seams)
        : Node(std::move(type), std::move(parts), Elements::any), seams_(std::move(seams)) {}

    std::size_t axis() const { return seams_.axis; }

    std::string describe() const override;
    TensorPtr lower(const Lowering& plan) const override;
    Region demand(std::size_t input, const Region& window) const override {
        return seams_.within(input, window);
    }
    /// Sparse parts are visited one by one, so doubling again and again must not stay a view.
    int cost() const override { return type().layout == Layout::sparse ? 1 : 0; }
    std::optional<Expr> vjp(std::size_t input, const Expr& self, const Expr& grad) const override;
    std::span<const Rule> rules() const override { return rewrite_rules(); }

private:
    dense::Seams seams_;
};

}  // namespace eindb
