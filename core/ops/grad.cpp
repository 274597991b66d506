#include "core/ops/grad.h"

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

class DetachNode final : public Node {
public:
    explicit DetachNode(const Expr& x) : Node(x.type(), {x}, Elements::any) {}

    std::string describe() const override { return "detach"; }
    TensorPtr lower(const Lowering& plan) const override { return plan.input(0); }
    Region demand(std::size_t /*input*/, const Region& window) const override { return window; }
    int cost() const override { return 0; }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& /*grad*/) const override {
        return std::nullopt;
    }
};

/// The nodes between any of some targets and a result, both included.
class Paths {
public:
    Paths(const Expr& result, const std::vector<Expr>& targets) {
        std::uint64_t oldest = std::numeric_limits<std::uint64_t>::max();
        for (const Expr& target : targets) {
            oldest = std::min(oldest, target.node().serial());
            members_.insert(&target.node());
        }
        for (const Expr& x : ancestors(result, oldest)) {
            const auto& inputs = x.node().inputs();
            if (contains(x) ||
                std::ranges::any_of(inputs, [this](auto& in) { return contains(in); })) {
                members_.insert(&x.node());
                inputs_first_.push_back(x);
            }
        }
    }

    bool contains(const Expr& x) const { return members_.contains(&x.node()); }
    const std::vector<Expr>& inputs_first() const { return inputs_first_; }

private:
    static std::vector<Expr> ancestors(const Expr& result, std::uint64_t oldest) {
        std::vector<Expr> found{result};
        std::unordered_set<const Node*> seen;
        for (std::size_t next = 0; next < found.size(); ++next) {
            for (const Expr& input : found[next].node().inputs()) {
                if (input.node().serial() >= oldest && seen.insert(&input.node()).second) {
                    found.push_back(input);
                }
            }
        }
        std::ranges::sort(found, {}, [](const Expr& x) { return x.node().serial(); });
        return found;
    }

    std::unordered_set<const Node*> members_;
    std::vector<Expr> inputs_first_;
};

using GradientTable = std::unordered_map<const Node*, Expr>;

void pass_back(const Expr& x, const Expr& grad, const Paths& paths, GradientTable& table) {
    const auto& inputs = x.node().inputs();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!paths.contains(inputs[i]) || !is_inexact(inputs[i].dtype())) continue;
        const auto flow = x.node().vjp(i, x, grad);
        if (!flow) continue;
        const Expr part = cast(*flow, inputs[i].dtype());
        const auto [total, is_first] = table.try_emplace(&inputs[i].node(), part);
        if (!is_first) total->second = total->second + part;
    }
}

void check_differentiable(const Expr& loss, const std::vector<Expr>& targets) {
    if (loss.rank() != 0 || !is_float(loss.dtype())) {
        fail(ErrorCode::type_error, "the loss must be one floating value, not {}{}",
             to_string(loss.type()), loss.rank() != 0 ? "; take its sum() or mean()" : "");
    }
    for (const Expr& target : targets) {
        if (is_float(target.dtype())) continue;
        fail(ErrorCode::type_error, "only a floating tensor has a gradient, not {}",
             to_string(target.type()));
    }
}

}  // namespace

std::vector<Expr> gradients(const Expr& loss, const std::vector<Expr>& targets) {
    check_differentiable(loss, targets);
    const Paths paths(loss, targets);
    GradientTable table{{&loss.node(), full({}, Scalar::floating(1).cast(loss.dtype()))}};
    for (std::size_t i = paths.inputs_first().size(); i-- > 0;) {
        check_job();
        const Expr& x = paths.inputs_first()[i];
        if (const auto grad = table.find(&x.node()); grad != table.end()) {
            pass_back(x, Expr(grad->second), paths, table);
        }
    }

    std::vector<Expr> results;
    for (const Expr& target : targets) {
        const auto grad = table.find(&target.node());
        if (grad == table.end()) {
            fail(ErrorCode::type_error,
                 "the loss does not depend on the current value of this {}; after a write to it, "
                 "compute the loss again",
                 to_string(target.type()));
        }
        results.push_back(with_layout(grad->second, Layout::dense));
    }
    return results;
}

Expr detach(const Expr& x) {
    return x.node().held() ? leaf(x.node().held()) : make_node<DetachNode>(x);
}

}  // namespace eindb
