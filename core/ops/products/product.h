#pragma once

#include <cstddef>

#include "core/base/product_axes.h"
#include "core/graph/expr.h"

namespace eindb {

/// The primitive that every contraction lowers to. `a` and `b` have one dtype, which is not a half
/// type, and equal extents on the axes that pair up. `layout` may be sparse if either of them is.
Expr product(const Expr& a, const Expr& b, const ProductAxes& axes, Layout layout);

/// The conjugate transpose of each matrix, where `rows` axes follow the `batch` ones.
Expr adjoint(const Expr& x, std::size_t batch, std::size_t rows);

}  // namespace eindb
