#pragma once

#include <cstddef>

#include "core/base/shape.h"

namespace eindb {

/// A matrix in memory, with strides counted in elements.
struct Matrix {
    const std::byte* data = nullptr;
    Index rows = 0;
    Index columns = 0;
    Index row_stride = 0;
    Index column_stride = 0;

    /// Whether its rows, or else its columns, are runs that do not overlap, as BLAS requires.
    bool is_row_major() const;
    bool is_column_major() const { return transposed().is_row_major(); }
    Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
};

/// Adds `a` times `b` to `out` on the calling thread, or with `overwrite` replaces it. The operands
/// are row- or column-major and `out` is row-major; no extent is 0, and `dtype` is not a half type.
/// Integers wrap, and bools use or and and.
void gemm(DType dtype, const Matrix& a, const Matrix& b, const Matrix& out, bool overwrite);

/// Turns off the BLAS library's own threads. Throws `internal` if it is a build that is unsafe to
/// call from several threads, or gets a test product wrong on this processor.
void check_blas();

}  // namespace eindb
