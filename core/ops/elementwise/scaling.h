#pragma once

// Keeps an intermediate in range when the result is. Ordinary values are scaled by 1, and so keep
// their bits.

#include "core/ops/elementwise.h"

namespace eindb {

/// A unit to measure in: `magnitude` where that is beyond `limit` or, though not zero, below its
/// reciprocal, and 1 elsewhere.
inline Expr unit_if_extreme(const Expr& magnitude, double limit) {
    const Expr is_tiny = op::logical_and(op::lt(magnitude, number(1 / limit)), magnitude);
    return where(op::logical_or(op::gt(magnitude, number(limit)), is_tiny), magnitude, number(1.0));
}

/// `factor` where `condition` holds and 1 elsewhere, in `dtype`.
inline Expr factor_where(const Expr& condition, double factor, DType dtype) {
    return where(condition, cast(number(factor), dtype), number(1.0));
}

/// `high - low` as `length / factor`, which holds it even when the dtype cannot.
struct ScaledSpan {
    ScaledSpan(const Expr& low, const Expr& high)
        : factor(factor_where(op::isinf(high - low), 0.5, low.dtype())),
          length(high * factor - low * factor) {}

    Expr factor;
    Expr length;
};

}  // namespace eindb
