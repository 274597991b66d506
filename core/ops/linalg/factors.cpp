#include "core/ops/linalg/factors.h"

#include <algorithm>

#include "core/base/axes.h"
#include "core/ops/batched_node.h"
#include "core/ops/linalg/matrices.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

Index packed_length(const std::vector<Shape>& shapes) {
    Index length = 0;
    for (const Shape& shape : shapes) length = checked_add(length, element_count(shape));
    return length;
}

/// Each row holds the factors of one matrix.
class PackedFactors final : public BatchedNode {
public:
    PackedFactors(const Expr& a, dense::Factorization factorization)
        : BatchedNode({factorization.dtype, {a.shape()[0], packed_length(factorization.shapes)}},
                      {a}),
          factorization_(std::move(factorization)) {}

    std::string describe() const override { return factorization_.name; }

    /// Whichever factor this plan wants, the next may want another.
    TensorPtr lower(const Lowering& plan) const override {
        TensorPtr values = BatchedNode::lower(plan);
        if (plan.window()[0].count == type().shape[0]) hold(values);
        return values;
    }

private:
    dense::ItemWork work() const override { return factorization_.work; }

    dense::Factorization factorization_;
};

/// One factor. The inputs are all the factors and then the matrices, so that a gradient can use
/// them, but only its own is read.
class FactorNode final : public Node {
public:
    FactorNode(const Expr& a, const Factors& factors, std::size_t position, FactorGradient rule)
        : Node(factors[position].type(), joined(factors, {a})), position_(position), rule_(rule) {}

    std::string describe() const override { return "factor"; }
    int cost() const override { return 0; }
    TensorPtr lower(const Lowering& plan) const override { return plan.input(position_); }

    Region demand(std::size_t input, const Region& window) const override {
        return input == position_ ? window : Region(inputs()[input].rank());
    }

    std::optional<Expr> vjp(std::size_t input, const Expr& /*self*/,
                            const Expr& grad) const override {
        if (input + 1 < inputs().size()) return std::nullopt;
        const Expr& a = inputs().back();
        // The gradient is itself differentiated by the rule.
        const Factors factors = with_gradient(a, {inputs().begin(), inputs().end() - 1}, rule_);
        return rule_(a, factors, position_, with_layout(grad, Layout::dense));
    }

private:
    std::size_t position_;
    FactorGradient rule_;
};

}  // namespace

Factors factorize(const Expr& a, dense::Factorization factorization) {
    std::vector<Shape> shapes = factorization.shapes;
    const Expr packed = make_node<PackedFactors>(a, std::move(factorization));
    Factors factors;
    Index first = 0;
    for (Shape& shape : shapes) {
        const Index count = element_count(shape);
        std::ranges::reverse(shape);
        const Expr part = reshape(narrow(packed, 1, first, count), joined({a.shape()[0]}, shape));
        factors.push_back(shape.size() == 2 ? transposed_matrices(part) : part);
        first += count;
    }
    return factors;
}

Factors with_gradient(const Expr& a, const Factors& factors, FactorGradient rule) {
    Factors results;
    for (std::size_t position = 0; position < factors.size(); ++position) {
        results.push_back(make_node<FactorNode>(a, factors, position, rule));
    }
    return results;
}

}  // namespace eindb
