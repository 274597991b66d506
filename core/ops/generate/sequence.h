#pragma once

// Evenly spaced values, and the identity. None is stored.

#include <optional>

#include "core/graph/expr.h"

namespace eindb {

/// Each element's row-major position, as int64.
Expr iota(const Shape& shape);

/// The positions along one axis of `shape`, with extent 1 on the others, ready to broadcast.
Expr iota_along(const Shape& shape, std::size_t axis);

/// As NumPy's. Without a dtype it is int64 for integer arguments, otherwise float64.
Expr arange(const Scalar& start, const Scalar& stop, const Scalar& step,
            std::optional<DType> dtype);

/// Element i of n is start + i (stop - start) / n: int64 if the ends and that step are integers,
/// otherwise float64, or complex128 for a complex end.
Expr spread(const Shape& shape, const Scalar& start, const Scalar& stop);

/// As NumPy's; the new axis is the first.
Expr linspace(const Expr& start, const Expr& stop, Index count, bool endpoint);

/// A bool matrix that is true where column - row equals `offset`.
Expr eye(Index rows, Index columns, Index offset = 0);

}  // namespace eindb
