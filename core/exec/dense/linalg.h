#pragma once

// Work on matrices of float64 or complex128, which are the first operand.

#include <string>
#include <vector>

#include "core/exec/dense/batched.h"
#include "core/kernels/lapack.h"

namespace eindb::dense {

/// Solves x a = b, where a is n by n.
ItemWork solve_from_right(DType dtype, Index n);
ItemWork pseudo_invert(DType dtype, Index rows, Index columns, double cutoff);

/// Work with several results for each matrix, which it writes one after another.
struct Factorization {
    /// "SVD of 3 by 2".
    std::string name;
    DType dtype;
    /// Of each result, in the order of core/kernels/lapack.h. Matrices are written by columns.
    std::vector<Shape> shapes;
    ItemWork work;
};

Factorization log_determinant(DType dtype, Index n);

// These throw `non_finite` for a NaN or an infinity, and `singular_matrix` if they fail.

Factorization cholesky(DType dtype, Index n);
Factorization qr(DType dtype, Index rows, Index columns, Index q_columns);
Factorization svd(DType dtype, Index rows, Index columns, lapack::Vectors vectors);
Factorization eigh(DType dtype, Index n, bool with_vectors);
Factorization eig(DType dtype, Index n, bool with_vectors);

}  // namespace eindb::dense
