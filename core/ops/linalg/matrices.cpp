#include "core/ops/linalg/matrices.h"

#include "core/base/axes.h"
#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/products/product.h"
#include "core/ops/view.h"

namespace eindb {

void check_matrices(const Expr& x) {
    if (x.rank() < 2) {
        fail(ErrorCode::shape_mismatch, "{} is not a matrix or a stack of them",
             to_string(x.type()));
    }
}

Index square_order(const Expr& x) {
    check_matrices(x);
    if (x.shape()[x.rank() - 2] != x.shape().back()) {
        fail(ErrorCode::shape_mismatch, "{} is not square; pinv, qr and svd take any matrix",
             to_string(x.type()));
    }
    return x.shape().back();
}

Expr transposed_matrices(const Expr& x) { return swap_axes(x, x.rank() - 2, x.rank() - 1); }

Expr adjoint_matrices(const Expr& x) { return adjoint(x, x.rank() - 2, 1); }

DType solver_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::float64; }

Shape stack_shape(const Expr& x) { return {x.shape().begin(), x.shape().end() - 2}; }

Expr precise_matrices(const Expr& x, const Shape& stack, DType dtype) {
    const Shape matrix(x.shape().end() - 2, x.shape().end());
    const Expr precise = cast(with_layout(x, Layout::dense), promote(dtype, DType::float64));
    return reshape(broadcast_to(precise, joined(stack, matrix)),
                   joined({element_count(stack)}, matrix));
}

Expr precise_matrices(const Expr& x) {
    check_matrices(x);
    return precise_matrices(x, stack_shape(x), x.dtype());
}

Expr restacked(const Expr& results, const Shape& stack, DType dtype) {
    const Shape each(results.shape().begin() + 1, results.shape().end());
    return cast(reshape(results, joined(stack, each)), dtype);
}

Expr depth_below_diagonal(Index n) { return iota({n, 1}) - iota({n}); }

}  // namespace eindb
