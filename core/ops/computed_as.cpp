#include "core/ops/computed_as.h"

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/ops/rewrite/rules.h"

namespace eindb {
namespace {

/// A rewrite rule takes the planner straight to the second input.
class TwoForms final : public Node {
public:
    TwoForms(const Expr& meaning, const Expr& cheaper)
        : Node(meaning.type(), {meaning, cheaper}, Elements::any) {}

    std::string describe() const override { return "two forms"; }
    std::span<const Rule> rules() const override { return rewrite_rules(); }
    TensorPtr lower(const Lowering& plan) const override { return plan.input(1); }

    std::optional<Expr> vjp(std::size_t input, const Expr& /*self*/,
                            const Expr& grad) const override {
        return input == 0 ? std::optional(grad) : std::nullopt;
    }
};

}  // namespace

Expr computed_as(const Expr& meaning, const Expr& cheaper) {
    ensure(meaning.type() == cheaper.type(), "both forms have one type");
    return make_node<TwoForms>(meaning, cheaper);
}

std::optional<Expr> cheaper_form(const Expr& x) {
    const auto* node = pending_as<TwoForms>(x);
    return node != nullptr ? std::optional(node->inputs()[1]) : std::nullopt;
}

}  // namespace eindb
