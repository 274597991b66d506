#include "core/ops/solvers.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/ops/batched_node.h"
#include "core/ops/computed_as.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/grad.h"
#include "core/ops/products.h"
#include "core/ops/products/product.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

Expr transposed_matrices(const Expr& x) { return swap_axes(x, x.rank() - 2, x.rank() - 1); }

Expr adjoint_matrices(const Expr& x) { return adjoint(x, x.rank() - 2, 1); }

/// Solves x a = b for stacks of matrices.
class SolveFromRight final : public BatchedNode {
public:
    SolveFromRight(const Expr& a, const Expr& b) : BatchedNode(b.type(), {a, b}) {}

    std::string describe() const override {
        return fmt::format("LU solve of order {}", type().shape[2]);
    }

    std::optional<Expr> vjp(std::size_t input, const Expr& self, const Expr& grad) const override {
        const Expr for_b = make_node<SolveFromRight>(adjoint_matrices(inputs()[0]),
                                                     with_layout(grad, Layout::dense));
        return input == 1 ? for_b : -matmul(adjoint_matrices(self), for_b);
    }

private:
    dense::ItemWork work() const override {
        return dense::solve_from_right(type().dtype, type().shape[2]);
    }
};

/// For a stack of matrices that are at least as tall as they are wide.
class PseudoInverse final : public BatchedNode {
public:
    PseudoInverse(const Expr& a, double cutoff)
        : BatchedNode({a.dtype(), {a.shape()[0], a.shape()[2], a.shape()[1]}}, {a}),
          cutoff_(cutoff) {}

    std::string describe() const override {
        return fmt::format("pseudo-inverse of {} by {}", type().shape[2], type().shape[1]);
    }

    /// Golub and Pereyra's derivative at constant rank, bracketed so that every square matrix has
    /// the shorter side.
    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& self,
                            const Expr& grad) const override {
        const Expr& a = inputs()[0];
        const Expr back = adjoint_matrices(self);
        const Expr left = matmul(adjoint_matrices(grad), matmul(self, back));
        const Expr right = matmul(back, matmul(self, adjoint_matrices(grad)));
        return left - matmul(a, matmul(self, left)) + right - matmul(right, matmul(self, a)) -
               matmul(back, matmul(grad, back));
    }

private:
    dense::ItemWork work() const override {
        return dense::pseudo_invert(type().dtype, type().shape[2], type().shape[1], cutoff_);
    }

    double cutoff_;
};

/// For each matrix and each of its singular values: the value, then its left vector, then the
/// conjugate of its right one.
class Decomposition final : public BatchedNode {
public:
    Decomposition(const Expr& a, Index rows, Index columns)
        : BatchedNode(
              {a.dtype(),
               {a.shape()[0], std::min(rows, columns), checked_add(checked_add(rows, columns), 1)}},
              {a}),
          rows_(rows),
          columns_(columns) {}

    std::string describe() const override {
        return fmt::format("SVD of {} by {}", rows_, columns_);
    }

private:
    dense::ItemWork work() const override {
        return dense::decompose(type().dtype, rows_, columns_);
    }

    Index rows_;
    Index columns_;
};

DType solver_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::float64; }

Shape stack_shape(const Expr& x) { return {x.shape().begin(), x.shape().end() - 2}; }

Shape with_matrix(Shape stack, const Expr& x) {
    stack.insert(stack.end(), x.shape().end() - 2, x.shape().end());
    return stack;
}

/// `x`, broadcast to the `stack`, as one row of matrices in double precision.
Expr precise_matrices(const Expr& x, const Shape& stack, DType dtype) {
    const Expr precise = cast(with_layout(x, Layout::dense), promote(dtype, DType::float64));
    return reshape(broadcast_to(precise, with_matrix(stack, x)),
                   with_matrix({element_count(stack)}, x));
}

void check_matrices(const Expr& x) {
    if (x.rank() < 2) {
        fail(ErrorCode::shape_mismatch, "{} is not a matrix or a stack of them",
             to_string(x.type()));
    }
}

Index square_order(const Expr& x) {
    check_matrices(x);
    if (x.shape()[x.rank() - 2] != x.shape().back()) {
        fail(ErrorCode::shape_mismatch, "{} is not square; pinv takes any matrix",
             to_string(x.type()));
    }
    return x.shape().back();
}

}  // namespace

Expr solve(const Expr& a, const Expr& b) {
    const Index n = square_order(a);
    if (b.rank() == 0 || b.shape()[b.rank() == 1 ? 0 : b.rank() - 2] != n) {
        fail(ErrorCode::shape_mismatch, "the matrix {} needs a right side of {} rows, not {}",
             to_string(a.type()), n, to_string(b.type()));
    }
    if (b.rank() == 1) return squeeze(solve(a, expand_dims(b, {1})), {a.rank() - 1});

    const DType dtype = promote(solver_dtype(a.dtype()), solver_dtype(b.dtype()));
    const Shape stack = broadcast_shapes(stack_shape(a), stack_shape(b));
    const Expr x =
        make_node<SolveFromRight>(precise_matrices(transposed_matrices(a), stack, dtype),
                                  precise_matrices(transposed_matrices(b), stack, dtype));
    return cast(transposed_matrices(reshape(x, with_matrix(stack, x))), dtype);
}

Expr inv(const Expr& a) {
    const Index n = square_order(a);
    return solve(a, cast(eye(n, n), solver_dtype(a.dtype())));
}

Expr pinv(const Expr& a, double cutoff) {
    check_matrices(a);
    // NumPy keeps even an integer dtype when there is nothing to invert.
    if (a.shape()[a.rank() - 2] == 0 || a.shape().back() == 0) {
        return with_layout(transposed_matrices(a), Layout::dense);
    }
    if (a.shape()[a.rank() - 2] < a.shape().back()) {
        return transposed_matrices(pinv(transposed_matrices(a), cutoff));
    }
    const DType dtype = solver_dtype(a.dtype());
    const Expr x = make_node<PseudoInverse>(precise_matrices(a, stack_shape(a), dtype), cutoff);
    return cast(reshape(x, with_matrix(stack_shape(a), x)), dtype);
}

Expr singular_values(const Expr& a) {
    check_matrices(a);
    const DType dtype = solver_dtype(a.dtype());
    const Expr matrices = precise_matrices(a, stack_shape(a), dtype);
    const Index rows = matrices.shape()[1];
    const Index columns = matrices.shape()[2];
    const Expr parts = detach(make_node<Decomposition>(matrices, rows, columns));
    // To first order, a singular value moves as u^H a v does with its vectors held still.
    const Expr vectors = op::conj(parts);
    const Expr projected = einsum("ljr,lrc,ljc->lj", {narrow(vectors, 2, 1, rows), matrices,
                                                      narrow(vectors, 2, 1 + rows, columns)});
    const Expr values = computed_as(projected, squeeze(narrow(parts, 2, 0, 1), {2}));
    Shape shape = stack_shape(a);
    shape.push_back(values.shape()[1]);
    return cast(reshape(op::real(values), shape), real_dtype(dtype));
}

}  // namespace eindb
