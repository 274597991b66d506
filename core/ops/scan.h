#pragma once

#include "core/graph/expr.h"
#include "core/ops/elementwise/operation.h"

namespace eindb {

/// Running sums along `axis`, in x's dtype, however long that is. Floats are added one after
/// another in double precision, and integers wrap.
Expr cumsum(const Expr& x, std::size_t axis);

/// NumPy's `op.accumulate`, in the dtype that `op` gives. Throws `type_error` if that is not also
/// the dtype of both its operands.
Expr accumulate(const ElementwiseOp& op, const Expr& x, std::size_t axis);

/// NumPy's `diff`, taken `times` times.
Expr diff(const Expr& x, Index times, std::size_t axis);

}  // namespace eindb
