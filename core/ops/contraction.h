#pragma once

#include <cstddef>

#include "core/graph/expr.h"

namespace eindb {

/// How the axes of one product pair up: [batch, left, inner] times [batch, inner, right] gives
/// [batch, left, right]. Each member counts axes, and may be 0.
struct ProductAxes {
    std::size_t batch = 0;
    std::size_t left = 0;
    std::size_t inner = 0;
    std::size_t right = 0;
};

/// The primitive that every contraction lowers to. `a` and `b` have one dtype, which is not a half
/// type, and equal extents on the axes that pair up. `layout` may be sparse if either of them is.
Expr product(const Expr& a, const Expr& b, const ProductAxes& axes, Layout layout);

/// The conjugate transpose of each matrix, where `rows` axes follow the `batch` ones.
Expr adjoint(const Expr& x, std::size_t batch, std::size_t rows);

}  // namespace eindb
