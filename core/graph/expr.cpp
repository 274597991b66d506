#include "core/graph/expr.h"

#include "core/graph/node.h"

namespace eindb {
namespace {

class LeafNode : public Node {
public:
    explicit LeafNode(TensorPtr values) : Node(values->type(), {}, Elements::any) {
        hold(std::move(values));
    }

    std::string describe() const override { return "read"; }
    TensorPtr lower(const Lowering& /*plan*/) const override { return held(); }
    int cost() const override { return 0; }
};

class ConstantNode final : public LeafNode {
public:
    ConstantNode(Shape shape, const Scalar& value, bool weak)
        : LeafNode(array_tensor(Array::filled(value, std::move(shape)))),
          value_(value),
          weak_(weak) {}

    std::string describe() const override { return "constant " + to_string(value_); }
    const Scalar& value() const { return value_; }
    bool is_weak() const { return weak_; }

private:
    Scalar value_;
    bool weak_;
};

}  // namespace

const TensorType& Expr::type() const { return node_->type(); }

bool Expr::is_weak() const {
    const auto* constant = rank() == 0 ? node_as<ConstantNode>(*this) : nullptr;
    return constant != nullptr && constant->is_weak();
}

Expr leaf(TensorPtr tensor) { return make_node<LeafNode>(std::move(tensor)); }
Expr leaf(Array array) { return leaf(array_tensor(std::move(array))); }

Expr full(Shape shape, const Scalar& value) {
    return make_node<ConstantNode>(std::move(shape), value, false);
}

Expr number(const Scalar& value) { return make_node<ConstantNode>(Shape{}, value, true); }
Expr number(double value) { return number(Scalar::floating(value)); }

std::optional<Scalar> constant_value(const Expr& x) {
    const auto* constant = node_as<ConstantNode>(x);
    return constant != nullptr ? std::optional(constant->value()) : std::nullopt;
}

}  // namespace eindb
