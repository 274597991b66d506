#pragma once

// The tables of elementwise operations. To add one, give it an entry here and a row of kernels.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ops/elementwise.h"
#include "core/ops/elementwise/typing.h"
#include "core/ops/elementwise_node.h"

namespace eindb {

/// What a gradient rule is given, all in the dtype that the kernel computed in.
struct Backward {
    const Operands& operands;
    const Expr& result;
    const Expr& grad;

    const Expr& x() const { return operands[0]; }
    const Expr& y() const { return operands[1]; }
};

/// `grad` times the derivative for one operand. At a kink it is what PyTorch gives.
using GradientRule = Expr (*)(const Backward&);

/// Costs, in additions.
inline constexpr int division_cost = 4;
inline constexpr int transcendental_cost = 16;

struct ElementwiseOp {
    /// How the registry offers it. One that takes options is `internal`, and has its entry there.
    enum class Offer : std::uint8_t { function, property, internal };

    std::string_view name;
    std::vector<std::string> aliases{};
    /// As `Operation::signature`, with a parameter for each operand.
    std::string_view signature = "x";
    std::string_view summary{};
    TypingRule typing;
    /// The name of its row of kernels, if that is not `name`.
    std::string_view kernel{};
    /// A simpler expression for the same values, where these operands have one.
    std::optional<Expr> (*shortcut)(const Operands&) = nullptr;
    /// One for each operand that a gradient flows to.
    std::vector<GradientRule> gradients{};
    int cost = 1;
    ElementwiseNode::Unfilled unfilled = ElementwiseNode::Unfilled::computed;
    Offer offer = Offer::function;

    std::size_t arity() const { return std::count(signature.begin(), signature.end(), ',') + 1; }
};

using ElementwiseTable = std::vector<ElementwiseOp>;

const ElementwiseTable& arithmetic_ops();
const ElementwiseTable& logical_ops();
const ElementwiseTable& piecewise_ops();
const ElementwiseTable& transcendental_ops();

Expr apply_elementwise(const ElementwiseOp& op, const Operands& operands);

// The vocabulary of the tables.

/// The shortcut of an operation that changes nothing for the dtypes that pass `test`.
template <bool (*test)(DType)>
std::optional<Expr> unchanged_if(const Operands& operands) {
    const Expr& x = operands[0];
    return test(x.dtype()) ? std::optional(cast(x, x.dtype())) : std::nullopt;
}

inline Expr same_gradient(const Backward& at) { return at.grad; }
inline Expr zero_gradient(const Backward& at) {
    return full(at.result.shape(), Scalar::zero(at.x().dtype()));
}

/// `grad` where `condition` holds, and zero elsewhere.
inline Expr gated(const Expr& condition, const Expr& grad) {
    return where(condition, grad, number(0.0));
}

}  // namespace eindb
