#pragma once

// NumPy's solvers and factorisations, for stacks of matrices. Each matrix must fit in memory,
// except where that is said. As in NumPy, they compute in double precision and round the result.

#include <cstdint>
#include <vector>

#include "core/graph/expr.h"

namespace eindb {

/// Computing either throws `singular_matrix`.
Expr solve(const Expr& a, const Expr& b);
Expr inv(const Expr& a);

Expr det(const Expr& a);
/// The determinant's sign, and the logarithm of its magnitude.
std::vector<Expr> slogdet(const Expr& a);

// Computing any of the rest throws `non_finite` for a matrix with a NaN or an infinity, and
// `singular_matrix` if the method fails.

/// Singular values up to `cutoff` times the largest count as zero.
Expr pinv(const Expr& a, double cutoff);

/// How many columns the unitary factors have: none, as many as the matrix's shorter side, or enough
/// to be square. Unless they are square, a tall matrix is streamed, and may exceed memory.
enum class Basis : std::uint8_t { none, reduced, complete };

/// R, and then Q if it is wanted.
std::vector<Expr> qr(const Expr& a, Basis basis);
/// The singular values, largest first, and then U and V^H if they are wanted.
std::vector<Expr> svd(const Expr& a, Basis basis);

/// The half that stands for all of a Hermitian matrix. The other half is never looked at.
enum class Triangle : std::uint8_t { lower, upper };

/// The whole matrix that the triangle stands for.
Expr hermitian(const Expr& a, Triangle triangle);
/// The factor is triangular on the same side.
Expr cholesky(const Expr& a, Triangle triangle);
/// The eigenvalues, smallest first, and then the eigenvectors, as columns, if they are wanted.
std::vector<Expr> eigh(const Expr& a, Triangle triangle, bool with_vectors);
/// The same for any square matrix, in no order, and without gradients. For a real matrix they are
/// computed now, since they are real unless some eigenvalue is not.
std::vector<Expr> eig(const Expr& a, bool with_vectors);

}  // namespace eindb
