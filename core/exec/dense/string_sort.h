#pragma once

// The positions that sort rows of strings, stably, in the order of their code points.

#include "core/exec/dense/batched.h"
#include "core/tensor/staging.h"

namespace eindb::dense {

/// For rows that fit in memory.
ItemWork argsort_string_rows(DType dtype, Index length);

/// For one row of a matrix that need not. It writes int64 to `out`.
void argsort_long_strings(const DenseTensor& rows, Index row, DenseWriter& out);

}  // namespace eindb::dense
