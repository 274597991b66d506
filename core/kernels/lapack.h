#pragma once

// LAPACK on one column-major matrix. `T` is `double` or `std::complex<double>`, extents are at
// least 1, and `a` is overwritten. Several results are written to `out` one after another.

#include <complex>

#include "core/base/shape.h"

namespace eindb::lapack {

/// Replaces the [n, columns] `b` by the solution of a x = b. False if `a` is singular.
template <class T>
bool solve(Index n, Index columns, T* a, T* b);

/// Writes the determinant's sign and the logarithm of its magnitude.
template <class T>
void log_determinant(Index n, T* a, T* out);

/// Writes the lower triangular factor. False if `a` is not positive definite.
template <class T>
bool cholesky(Index n, T* a, T* out);

/// Writes the first min(rows, columns) rows of R, and then the first `q_columns` of Q, which are
/// none or at least as many.
template <class T>
void qr(Index rows, Index columns, Index q_columns, T* a, T* out);

// The rest take a finite `a`, and give false if their iteration does not converge.

/// Writes the [columns, rows] pseudo-inverse.
template <class T>
bool pseudo_invert(Index rows, Index columns, double cutoff, T* a, T* out);

enum class Vectors : char { none = 'N', thin = 'S', full = 'A' };

/// Writes the singular values, largest first, and then U and V^H.
template <class T>
bool svd(Index rows, Index columns, Vectors vectors, T* a, T* out);

/// Writes the eigenvalues of a Hermitian matrix, smallest first, and then the eigenvectors.
template <class T>
bool eigh(Index n, bool with_vectors, T* a, T* out);

/// Writes the eigenvalues of any matrix, and then the right eigenvectors.
template <class T>
bool eig(Index n, bool with_vectors, T* a, std::complex<double>* out);

/// Upper bounds on the elements of working space that these allocate: `svd` with vectors or
/// `pseudo_invert`, and any function that finds no vectors.
Index svd_workspace(Index rows, Index columns);
Index panel_workspace(Index rows, Index columns);

}  // namespace eindb::lapack
