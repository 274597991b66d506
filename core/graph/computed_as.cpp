#include "core/graph/computed_as.h"

#include "core/base/error.h"
#include "core/graph/node.h"

namespace eindb {
namespace {

/// The planner never lowers this node: it goes straight to the second input.
class ShortcutNode final : public Node {
public:
    ShortcutNode(const Expr& meaning, const Expr& faster)
        : Node(meaning.type(), {meaning, faster}) {}

    std::string describe() const override { return "shortcut"; }
    TensorPtr lower(const Lowering& plan) const override { return plan.input(1); }

    std::optional<Expr> vjp(std::size_t input, const Expr& /*self*/,
                            const Expr& grad) const override {
        return input == 0 ? std::optional(grad) : std::nullopt;
    }
};

}  // namespace

Expr computed_as(const Expr& meaning, const Expr& faster) {
    ensure(meaning.type() == faster.type(), "a shortcut keeps the type");
    return make_node<ShortcutNode>(meaning, faster);
}

const Expr& to_compute(const Expr& x) {
    const Expr* current = &x;
    while (!current->node().held() && node_as<ShortcutNode>(*current) != nullptr) {
        current = &current->node().inputs()[1];
    }
    return *current;
}

}  // namespace eindb
