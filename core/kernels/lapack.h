#pragma once

// LAPACK on one column-major matrix. `T` is `double` or `std::complex<double>`, extents are at
// least 1, and `a` is overwritten.

#include "core/base/shape.h"

namespace eindb::lapack {

/// Replaces the [n, columns] `b` by the solution of a x = b. False if `a` is singular.
template <class T>
bool solve(Index n, Index columns, T* a, T* b);

/// Writes the [columns, rows] pseudo-inverse of the finite `a`. False if the SVD does not converge.
template <class T>
bool pseudo_invert(Index rows, Index columns, double cutoff, T* a, T* out);

/// Writes, for each singular value of the finite `a`, the value, its row of V^H and its column of
/// U. False if the SVD does not converge.
template <class T>
bool decompose(Index rows, Index columns, T* a, T* out);

/// An upper bound on the elements of working space that each of the two above allocates.
Index pseudo_inverse_workspace(Index rows, Index columns);

}  // namespace eindb::lapack
