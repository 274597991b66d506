#pragma once

// The tables of elementwise functions. To add one, define it in a table's file, list it at the end
// of that file, and give it a row of kernels in core/kernels.

#include <array>
#include <span>

#include "core/ops/elementwise.h"

namespace eindb {

using ElementwiseTable = std::span<const ElementwiseOp* const>;

ElementwiseTable arithmetic_ops();
ElementwiseTable logical_ops();
ElementwiseTable piecewise_ops();
ElementwiseTable representation_ops();
ElementwiseTable special_ops();
ElementwiseTable transcendental_ops();

inline constexpr std::array elementwise_tables{arithmetic_ops,     logical_ops,
                                               piecewise_ops,      representation_ops,
                                               transcendental_ops, special_ops};

// The vocabulary of the tables.

inline constexpr int division_cost = 4;
inline constexpr int transcendental_cost = 16;

/// The special case of an operation that changes nothing for the dtypes that pass `test`.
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
