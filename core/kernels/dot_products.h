#pragma once

#include "core/kernels/gemm.h"

namespace eindb {

/// The least length of the rows that `dot_products` takes.
inline constexpr Index shortest_dot_product = 64;

/// Adds to each `out[i, j]`, or with `overwrite` sets it to, the dot product of row i of `many` and
/// row j of `few`, which are row-major, and float32 or float64. BLAS would first repack `many`,
/// which takes longer than so few products do.
void dot_products(DType dtype, const Matrix& many, const Matrix& few, const Matrix& out,
                  bool overwrite);

}  // namespace eindb
