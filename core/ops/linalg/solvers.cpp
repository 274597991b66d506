#include <fmt/format.h>

#include "core/base/error.h"
#include "core/exec/dense/linalg.h"
#include "core/ops/batched_node.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/linalg.h"
#include "core/ops/linalg/matrices.h"
#include "core/ops/products.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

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
    return transposed_matrices(restacked(x, stack, dtype));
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
    const Expr x = make_node<PseudoInverse>(precise_matrices(a), cutoff);
    return restacked(x, stack_shape(a), solver_dtype(a.dtype()));
}

}  // namespace eindb
