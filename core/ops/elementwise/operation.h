#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "core/kernels/kernel.h"
#include "core/kernels/unfilled.h"
#include "core/ops/elementwise/typing.h"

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

/// All that defines an elementwise function, apart from its kernels. Calling it builds the nodes,
/// with NumPy's broadcasting and promotion.
struct ElementwiseOp {
    /// How the registry offers it. One that takes options is `internal`, and has its entry there.
    enum class Offer : std::uint8_t { function, property, internal };

    std::string_view name;
    std::array<std::string_view, 2> aliases{};
    /// As `Operation::signature`, with a parameter for each operand.
    std::string_view signature = "x";
    std::string_view summary{};
    TypingRule typing;
    /// The name of its row of kernels, if that is not `name`.
    std::string_view kernel{};
    /// What it means for operands that NumPy treats apart, such as `abs` of an unsigned dtype.
    std::optional<Expr> (*special_case)(const Operands&) = nullptr;
    /// One for each operand that a gradient flows to.
    std::array<GradientRule, 4> gradients{};
    /// The work for one element, in additions.
    int cost = 1;
    Unfilled unfilled = Unfilled::computed;
    Offer offer = Offer::function;

    std::size_t arity() const;
    /// Null if it is not defined for operands of `dtype`.
    Kernel kernel_for(DType dtype) const;

    Expr apply(const Operands& operands) const;
    template <class... More>
    Expr operator()(const Expr& x, const More&... more) const {
        return apply({x, more...});
    }

    /// The operands, cast and broadcast, if `x` applies this function and is not yet computed.
    const Operands* operands_of(const Expr& x) const;
};

}  // namespace eindb
